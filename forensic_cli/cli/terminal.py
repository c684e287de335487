"""Messages and progress, on stderr."""

import logging
import sys
import time
from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from forensic_cli.progress import Item

PLAIN_PROGRESS_SECONDS = 60

# No markup, emoji or highlighting: file names pass through these.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)


def printable(text: str) -> str:
    """Spell out control characters and undecodable bytes, so that a file name cannot drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(message: str, label: str = "", style: str = "") -> None:
    stderr.print(Text.assemble((f"{label}: " if label else "", style), printable(message)), soft_wrap=True)


def say_error(message: str) -> None:
    say(message, "error", "bold red")


def say_warning(message: str) -> None:
    say(message, "warning", "yellow")


class LogToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (say_warning if record.levelno >= logging.WARNING else say)(record.getMessage())


def track(items: Iterable[Item], description: str, total: int, done: int = 0) -> Iterable[Item]:
    """A bar on a terminal; elsewhere a line a minute."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden = total < 2 or not sys.stderr.isatty()
    with Progress(*columns, console=stderr, transient=True, disable=hidden, redirect_stdout=False) as progress:
        task = progress.add_task(printable(description), total=total, completed=done)
        said_at = time.monotonic()
        for count, item in enumerate(items, done + 1):
            yield item
            progress.advance(task)
            if hidden and time.monotonic() - said_at > PLAIN_PROGRESS_SECONDS:
                say(f"{description}: {count}/{total}")
                said_at = time.monotonic()


def print_result(line: Text | str) -> None:
    """A line on stdout. Where that is the terminal too, it goes through the bar's console, which moves the bar down."""
    (stderr if sys.stdout.isatty() and sys.stderr.isatty() else stdout).print(line, soft_wrap=True)
