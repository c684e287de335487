"""Messages and progress, on stderr."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import TextIO, cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from forensic_cli.progress import Item
from forensic_cli.text import printable

PLAIN_PROGRESS_SECONDS = 60


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise ReaderLeft


class ReaderLeft(Exception):
    """The pipe that was being written to is closed, as `| head` does."""


# No markup, emoji or highlighting: file names pass through these.
stdout = _Console(markup=False, emoji=False, highlight=False)
stderr = _Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(message: str, label: str = "", style: str = "") -> None:
    stderr.print(Text.assemble((f"{label}: " if label else "", style), printable(message)), soft_wrap=True)


def say_error(message: str) -> None:
    say(message, "error", "bold red")


def say_warning(message: str) -> None:
    say(message, "warning", "yellow")


def totals(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count) or "no images"


class LogToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        (say_warning if record.levelno >= logging.WARNING else say)(record.getMessage())


def track(items: Iterable[Item], description: str, total: int, done: int = 0) -> Iterable[Item]:
    with progress_bar(description, total, done) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def progress_bar(
    description: str, total: int | Callable[[], int] | None, done: int = 0
) -> Iterator[Callable[[], None]]:
    """A bar on a terminal; elsewhere a line a minute. A total that takes time to count is counted meanwhile."""
    known = total if isinstance(total, int) else None
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    hidden = (known is not None and known < 2) or not sys.stderr.isatty()
    with Progress(*columns, console=stderr, transient=True, disable=hidden, redirect_stdout=False) as progress:
        task = progress.add_task(printable(description), total=known, completed=done)
        if callable(total) and not hidden:
            threading.Thread(target=lambda: progress.update(task, total=total()), daemon=True).start()
        said_at = time.monotonic()

        def advance() -> None:
            nonlocal done, said_at
            done += 1
            progress.advance(task)
            if hidden and time.monotonic() - said_at > PLAIN_PROGRESS_SECONDS:
                say(f"{description}: {done}" + (f"/{known}" if known else ""))
                said_at = time.monotonic()

        yield advance


def print_result(line: Text | str) -> None:
    """A line on stdout. Where that is the terminal too, it goes through the bar's console, which moves the bar down."""
    (stderr if stdout.file.isatty() and sys.stderr.isatty() else stdout).print(line, soft_wrap=True)


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Libraries' own prints, such as Ray's notices, go to stderr and not between the results."""
    stdout.file = sys.stdout
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.file = None  # type: ignore[assignment]  # follow sys.stdout again


def print_bytes(data: bytes) -> None:
    binary = cast(TextIO, stdout.file).buffer
    try:
        binary.write(data)
        binary.flush()
    except BrokenPipeError:
        raise ReaderLeft from None
