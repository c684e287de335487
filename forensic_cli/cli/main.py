"""The `forensic` command. Commands import torch only once they run, so help is quick."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from forensic_cli import __version__
from forensic_cli.cli.analyse import detect, localize
from forensic_cli.cli.attack import attack
from forensic_cli.cli.benchmark import benchmark
from forensic_cli.cli.calibrate import calibrate
from forensic_cli.cli.compare import compare
from forensic_cli.cli.fit import fit
from forensic_cli.cli.models import models
from forensic_cli.cli.redraw import redraw
from forensic_cli.cli.report import report
from forensic_cli.cli.reuse import index, search
from forensic_cli.cli.synthesize import synthesize
from forensic_cli.cli.terminal import LogToTerminal, ReaderLeft, say_error
from forensic_cli.cli.train import distill, train_teacher
from forensic_cli.cli.train_generated import train_generated
from forensic_cli.errors import ForensicError, UsageError, reason

CLOSED_PIPE = 141  # as a shell reports SIGPIPE

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
)
ANALYSING = detect, localize, compare, index, search, report
TRAINING = synthesize, redraw, train_teacher, distill, train_generated, calibrate, fit
for command in (*ANALYSING, *TRAINING, benchmark, attack):
    app.command()(command)
app.add_typer(models, name="models")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"forensic {__version__}")
        raise typer.Exit


@app.callback()
def forensic(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Says whether a photo was edited, and where. Analysis is offline and never changes a file."""


def run() -> None:
    # Threads that spin while they wait lose most of their speed when anything else uses a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that its encoding lacks is spelt out, as on stderr
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("forensic_cli")
    log.handlers = [LogToTerminal()]
    log.setLevel(logging.INFO)
    try:
        app(prog_name="forensic")
    except ReaderLeft:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
        sys.exit(CLOSED_PIPE)
    except ForensicError as error:
        say_error(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say_error(f"{error.filename}: {reason(error)}" if error.filename else reason(error))
        sys.exit(1)
