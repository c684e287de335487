"""Which results a table or a report shows. One may be made again unasked only if none of them would be lost."""

from dataclasses import dataclass, field


@dataclass
class Coverage:
    paths: set[str] = field(default_factory=set)  # of the files with a verdict, as `printable` spells them
    models: set[str] = field(default_factory=set)  # by SHA-256
    filed: set[str] = field(default_factory=set)  # which of case, examiner and notes it has
