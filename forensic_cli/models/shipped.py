"""Finding a model by name or path."""

import json
from pathlib import Path
from typing import Any

from forensic_cli.errors import UsageError
from forensic_cli.files import sha256_of
from forensic_cli.results import ModelIdentity

DEFAULT_MODEL = "cue-net"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_folder().glob("*.safetensors"), key=lambda path: path.stem)}


def catalogue() -> dict[str, dict[str, Any]]:
    """By name: a summary, the size and benchmark figures, as benchmarks/catalogue.py wrote them."""
    return json.loads((_folder() / "catalogue.json").read_bytes())


def locate_model(model: str | Path) -> Path:
    shipped = shipped_models()
    if isinstance(model, str) and model in shipped:
        return shipped[model]
    if not Path(model).is_file():
        raise UsageError(f"no model {model}: give a .safetensors file or one of: {', '.join(shipped)}")
    return Path(model)


def identify_model(path: Path) -> ModelIdentity:
    return ModelIdentity(path.stem, sha256_of(path))


def _folder() -> Path:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the weights inside the package; a checkout has them beside it.
    return package / "weights" if (package / "weights").is_dir() else package.parent / "weights"
