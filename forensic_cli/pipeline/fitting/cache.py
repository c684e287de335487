"""What each detector saw in each picture, kept so that a fit resumes, and the next one runs only what is new."""

import hashlib
import inspect
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from forensic_cli import __version__
from forensic_cli.detectors.interface import Detector, Subject
from forensic_cli.files import write_atomically
from forensic_cli.imaging.loader import Picture
from forensic_cli.pipeline.bundle import Bundle
from forensic_cli.pipeline.scouting import Scouting
from forensic_cli.pipeline.votes import Sketch


class SketchCache:
    """With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None, bundle: Bundle, detectors: Mapping[str, Detector]) -> None:
        self.folder = folder
        self._scout = _key(Scouting, bundle.scout.sha256)
        self._keys = {name: _key(type(each), [self._scout, each.setup.settings]) for name, each in detectors.items()}

    def subject(self, picture: Picture, survey: Callable[[Picture], Subject]) -> Subject:
        if stored := self._load(self._scout, picture):
            return Subject(picture, str(stored["content"]), stored["overlay"], stored["logits"])
        subject = survey(picture)
        seen = {"content": subject.content, "overlay": subject.overlay, "logits": subject.overlay_logits}
        self._store(self._scout, picture, seen)
        return subject

    def read(self, subject: Subject) -> tuple[dict[str, Sketch], list[str]]:
        """The sketches that are kept, and the detectors that have yet to look."""
        stored = {name: self._load(key, subject.picture) for name, key in self._keys.items()}
        sketches = {
            name: Sketch(**own)._replace(strength=float(own["strength"])) for name, own in stored.items() if own
        }
        return sketches, [name for name, own in stored.items() if own is None]

    def write(self, subject: Subject, sketches: Mapping[str, Sketch], names: Iterable[str]) -> None:
        for name in names:
            self._store(self._keys[name], subject.picture, sketches[name]._asdict() if name in sketches else {})

    def _load(self, key: str, picture: Picture) -> dict[str, Any] | None:
        if self.folder is None:
            return None
        try:
            with np.load(self.folder / key / f"{picture.sha256}.npz") as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def _store(self, key: str, picture: Picture, arrays: Mapping[str, Any]) -> None:
        if self.folder:
            np.savez_compressed(buffer := io.BytesIO(), **arrays)
            write_atomically(self.folder / key / f"{picture.sha256}.npz", buffer.getvalue())


def _key(kind: type, settings: Any) -> str:
    """It changes with the release, the settings, and the code in the class's own file or folder."""
    file = Path(inspect.getfile(kind))
    sources = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    digest = hashlib.sha256(json.dumps([__version__, settings]).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return f"{kind.__name__}-{digest.hexdigest()[:16]}"
