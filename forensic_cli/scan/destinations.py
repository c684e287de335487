"""Where a scan's records go: `--output`, `--csv` and `--report`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from forensic_cli.errors import OutputError, UsageError
from forensic_cli.files import FileKind, LineFile, is_stream, json_kind
from forensic_cli.inputs.item import Skipped
from forensic_cli.outputs.filing import Filing
from forensic_cli.outputs.page import ReportFile
from forensic_cli.outputs.table import TableFile, write_table
from forensic_cli.scan.job import Job, Outcome
from forensic_cli.scan.records import read_records
from forensic_cli.scan.results_file import ResumedFile, to_line
from forensic_cli.scan.summaries import own_summaries, require_text_targets

SCAN = json_kind("a scan", "schema", "path", "verdict", lines=True)
# Reading it, as every resume does first, refuses all else.
RESUMABLE = FileKind("a scan", lambda _: True)


@dataclass(frozen=True)
class Destinations:
    output: Path | None = None
    csv: Path | None = None
    report: Path | None = None
    resume: bool = False
    overwrite: bool = False
    filing: Filing = field(default_factory=Filing)

    def claims(self, due: Callable[[], Iterable[str]]) -> list[tuple[Path, FileKind | None]]:
        """Only a resumed scan has files of its own. `due` gives the names of all its inputs."""
        output = self.output
        require_text_targets({"--output": output, "--csv": self.csv, "--report": self.report})
        if self.resume and (not output or is_stream(output)):
            raise UsageError("--resume needs --output, and a file for it")
        if output and not (self.resume or self.overwrite) and SCAN.holds(output):
            raise UsageError(f"{output} exists: add --resume to go on with it, or --overwrite to replace it")
        if not (self.resume and output and output.exists()):
            return [(path, None) for path in (output, self.csv, self.report) if path]
        own = own_summaries(
            self.csv, self.report, self.filing, lambda: (line.record for line in read_records(output)), due
        )
        return [(output, RESUMABLE), *own]


class Recorder:
    """A resumed scan's table and report hold every stored record, however the run ends."""

    def __init__(self, to: Destinations, job: Job, skipped: list[Skipped]) -> None:
        """`skipped` is filled as the scan goes."""
        self.to, self.job, self.skipped = to, job, skipped
        self.resumed = ResumedFile(to.output, job) if to.output and to.resume else None
        self._lines = LineFile(to.output) if to.output and not to.resume else None
        self._table = TableFile(to.csv, job.gps) if to.csv and not to.resume else None
        self._report = ReportFile(to.report, to.filing) if to.report else None
        self._begun = False

    def add(self, outcome: Outcome) -> None:
        if self.resumed:
            (self.resumed.keep if outcome.kept else self.resumed.add)(outcome.record)
        if self._lines:
            self._lines.append(to_line(outcome.record))
        self._begun = True
        if self._table:
            self._table.add(self.job.shown(outcome.record))
        if self._report:
            self._report.add(self.job.shown(outcome.record), outcome.card)

    def close(self, complete: bool) -> None:
        """A run that fails before its first result leaves the files as they were. One that finds nothing does not."""
        with ExitStack() as steps:  # each is tried, the last first, even if another fails
            if self._report:
                steps.callback(self._report.close)
            if self.resumed:
                steps.callback(self.resumed.close)
            if self._lines:
                steps.callback(self._lines.close)
            if complete or self._begun:
                steps.callback(self._finish_report, complete)
                steps.callback(self._finish_table, complete)
                if (lines := self._lines or self.resumed) and complete:
                    lines.touch()

    def _finish_table(self, complete: bool) -> None:
        if self._table:
            self._table.close(complete)
        elif self.resumed and self.to.csv:
            write_table(self.to.csv, self.resumed.records, self.job.gps)

    def _finish_report(self, complete: bool) -> None:
        if self._report:
            for record in self.resumed.unmet() if self.resumed else ():
                self._report.add(self.job.shown(record), None)
            self._report.write(complete, self.skipped)


@contextmanager
def recording(to: Destinations, job: Job, skipped: list[Skipped]) -> Iterator[Recorder]:
    recorder = Recorder(to, job, skipped)
    try:
        yield recorder
    except BaseException:
        with suppress(OutputError):  # what stopped the scan is the thing to report
            recorder.close(complete=False)
        raise
    recorder.close(complete=True)
