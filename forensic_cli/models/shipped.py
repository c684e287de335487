"""Finding a model by name or path."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from forensic_cli.errors import CheckpointError, UsageError
from forensic_cli.files import sha256_of
from forensic_cli.models.config import Record
from forensic_cli.results import ModelIdentity

DEFAULT_MODEL, SCOUT = "cue-net", "scout"
HELPING = (SCOUT, "generated", "generated-large")  # checkpoints that work beside a bundle's main network

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the weights inside the package; a checkout has them beside it.
WEIGHTS = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"


class WeightsFile(Record):
    """How a bundle names a checkpoint."""

    file: str  # a shipped model's name, or a path from the bundle's folder
    sha256: str

    @classmethod
    def of(cls, path: Path, folder: Path) -> Self:
        is_shipped = path.resolve() == _shipped(path.stem)
        file = path.stem if is_shipped else Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
        return cls(file=file, sha256=hash_of(path))

    def path(self, folder: Path) -> Path:
        return (
            folder / self.file if Path(self.file).suffix or not _shipped(self.file).is_file() else _shipped(self.file)
        )

    def locate(self, folder: Path) -> Path:
        """The path, once the file there is known to be the same."""
        path = self.path(folder)
        if not path.is_file():
            raise CheckpointError(f"the bundle needs {path}, which is missing")
        if hash_of(path) != self.sha256:
            raise CheckpointError(f"{path} has changed since the bundle was fitted: run `forensic fit` again")
        return path


def shipped_models() -> dict[str, Path]:
    """The main networks."""
    paths = sorted(WEIGHTS.glob("*.safetensors"), key=lambda path: path.stem)
    return {path.stem: path for path in paths if path.stem not in HELPING}


def catalogue() -> dict[str, dict[str, Any]]:
    """By name: a summary, the size and benchmark figures, as benchmarks/catalogue.py wrote them."""
    return json.loads((WEIGHTS / "catalogue.json").read_bytes())


def locate_model(model: str | Path) -> Path:
    if isinstance(model, str) and model in (*shipped_models(), *HELPING):
        return _shipped(model)
    if not Path(model).is_file():
        raise UsageError(f"no model {model}: give a .safetensors file or one of: {', '.join(shipped_models())}")
    return Path(model)


def identify_model(path: Path) -> ModelIdentity:
    return ModelIdentity(path.stem, hash_of(path))


def hash_of(path: Path) -> str:
    """A start asks several times, and reads the file once."""
    status = path.stat()
    return _hash(path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=32)
def _hash(path: Path, *_version: int) -> str:
    return sha256_of(path)


def _shipped(name: str) -> Path:
    return WEIGHTS / f"{name}.safetensors"
