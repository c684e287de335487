"""Analysing inputs one by one. A bad file costs only its own result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from forensic_cli.errors import ImageError, OutputError
from forensic_cli.files import write_atomically
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.results import ModelIdentity, Result, error_record, result_record
from forensic_cli.scan.inputs import STREAM, Input
from forensic_cli.scan.outputs import OutputPlan, render


class Runner:
    def __init__(
        self,
        analyse: Callable[[Picture], Result],
        model: ModelIdentity,
        plan: OutputPlan,
        stdin: BinaryIO,
        stdout: BinaryIO,
    ) -> None:
        self.analyse, self.model, self.plan = analyse, model, plan
        self.stdin, self.stdout = stdin, stdout

    def record(self, item: Input) -> dict[str, Any]:
        """Analyse one input, write its pictures and return its JSON record."""
        if item.problem:
            return error_record(item.name, self.model, item.problem)
        try:
            picture = load_picture(self.stdin.read() if item.name == STREAM else Path(item.name))
        except ImageError as error:
            return error_record(item.name, self.model, str(error))
        result = self.analyse(picture)
        written: dict[str, str] = {}
        try:
            for view, target in self.plan.targets(item).items():
                self._write(target, render(view, target, picture.pixels, result))
                written[view] = target
        except OutputError as error:
            return result_record(item.name, result, written) | {"error": str(error)}
        return result_record(item.name, result, written)

    def _write(self, target: str, data: bytes) -> None:
        if target == STREAM:
            self.stdout.write(data)
            self.stdout.flush()
        else:
            write_atomically(Path(target), data)
