"""The one parallel map. Each worker is a process of its own, so a decoder that crashes costs one item at most."""

from forensic_cli.parallel.pool import AskParent, Done, ParallelMap, runs_in_process

__all__ = ["AskParent", "Done", "ParallelMap", "runs_in_process"]
