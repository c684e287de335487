"""Finding a model by name or path."""

from pathlib import Path

from forensic_cli.errors import UsageError

DEFAULT_MODEL = "cue-net"


def shipped_models() -> dict[str, Path]:
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the weights inside the package; a checkout has them beside it.
    folder = package / "weights" if (package / "weights").is_dir() else package.parent / "weights"
    return {path.stem: path for path in sorted(folder.glob("*.safetensors"))}


def locate_model(model: str | Path) -> Path:
    shipped = shipped_models()
    if isinstance(model, str) and model in shipped:
        return shipped[model]
    if not Path(model).is_file():
        raise UsageError(f"no model {model}: give a .safetensors file or one of: {', '.join(shipped)}")
    return Path(model)
