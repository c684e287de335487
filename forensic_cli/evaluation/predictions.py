"""Another tool's saved heatmaps, as a thing to benchmark."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from forensic_cli.datasets.examples import Dataset
from forensic_cli.datasets.manifest import listed_path, read_table
from forensic_cli.datasets.masks import stored_by_shape
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.answers import Answer, uncalibrated_answer
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import Picture, load_whole
from forensic_cli.imaging.operations import as_upright, resize_map, shape_of

SCORES = "scores.csv"
OUR_HEATMAP = ".heatmap.png"

Value = TypeVar("Value")


class SavedPredictions:
    """Grey heatmaps named like their images. An image's score is in scores.csv, or else is its heatmap's maximum."""

    def __init__(self, folder: Path, datasets: Sequence[Dataset]) -> None:
        self.identity = {"name": folder.resolve().name, "mode": "predictions"}
        self.files = list_folder(folder).images
        images = {example.image for dataset in datasets for example in dataset.examples}
        # In a folder that `detect --out-dir` wrote, masks and overlays lie beside the heatmaps.
        heatmaps = [file for file in self.files if file.name.endswith(OUR_HEATMAP)] or self.files
        self.heatmaps = _ByImage((file.relative_to(folder).with_name(file.stem), file) for file in heatmaps).assign(
            images
        )
        for dataset in datasets:
            if not any(example.image in self.heatmaps for example in dataset.examples):
                stem = dataset.examples[0].image.stem
                raise DatasetError(f"{folder} has no heatmap for any image of {dataset.name}: expected {stem}.png")
        _check_range(self.heatmaps.values(), folder)
        self.scores = None
        if (folder / SCORES).is_file():
            self.scores = _ByImage(_read_scores(folder / SCORES)).assign(images)
            if unscored := sorted(self.heatmaps.keys() - self.scores.keys()):
                raise DatasetError(f"{folder / SCORES} has no row for {unscored[0]}")

    def answer(self, picture: Picture, image: Path, mark_source: bool = False) -> Answer:
        shape = shape_of(picture.pixels)
        try:
            saved = _load_heatmap(self.heatmaps[image])
        except (KeyError, ImageError):
            return uncalibrated_answer(np.zeros(shape, np.uint8), 0.0, ("prediction_missing",))
        heatmap, notes = saved.pixels[..., 0], []
        if (saved.pixels != heatmap[..., None]).any():
            raise DatasetError(f"{self.heatmaps[image]} is in colour: a heatmap must be grey, with white as edited")
        if picture.orientation != 1 and saved.orientation == 1 and not self.heatmaps[image].name.endswith(OUR_HEATMAP):
            stored = stored_by_shape(shape_of(heatmap), picture)
            if stored is None:
                notes.append("prediction_direction_unknown")
            elif stored:
                heatmap = np.ascontiguousarray(as_upright(heatmap, picture.orientation))
                notes.append("prediction_as_stored")
        if heatmap.shape != shape:
            notes.append("prediction_resized")
        score = int(heatmap.max()) / 255 if self.scores is None else self.scores[image]
        return uncalibrated_answer(resize_map(heatmap, shape), score, tuple(notes))


def _load_heatmap(file: Path) -> Picture:
    return load_whole(file, background=0, full_scale=True)


def _check_range(files: Iterable[Path], folder: Path) -> None:
    """Maps of 0 and 1, or of 8-bit levels in 16-bit files, would all score as blank."""
    peak = 0
    for file in files:
        with suppress(ImageError):  # counted when it is scored
            peak = max(peak, int(_load_heatmap(file).pixels.max()))
        if peak > 1:
            return
    if peak:
        raise DatasetError(
            f"every heatmap in {folder} is all but black: scale them so that 1 is 255, or 65535 in 16 bits"
        )


class _ByImage(Generic[Value]):
    """Finds what is filed under an image's name or stem. Among namesakes, the folders above them decide."""

    def __init__(self, entries: Iterable[tuple[Path, Value]]) -> None:
        self.entries = defaultdict(list)
        for place, value in entries:
            for name in {place.name, re.sub(r"[._-](heatmap|pred|prediction|mask)$", "", place.name)}:
                self.entries[_plain(name)].append((place, value))

    def assign(self, images: Iterable[Path]) -> dict[Path, Value]:
        claims = defaultdict(list)
        for image in sorted(images):
            candidates = self.entries.get(_plain(image.name)) or self.entries.get(_plain(image.stem), [])
            if best := _closest(
                [(_shared_folders(image, entry[0]), entry) for entry in candidates], f"{image} matches"
            ):
                claims[best].append((_shared_folders(image, best[0]), image))
        return {
            owner: value
            for (place, value), rivals in claims.items()
            if (owner := _closest(rivals, f"the prediction {place} matches"))
        }


def _plain(name: str) -> str:
    """One spelling for accents and spaces, which differ between systems and spreadsheets."""
    return unicodedata.normalize("NFKC", name)


def _closest(candidates: Sequence[tuple[int, Value]], subject: str) -> Value | None:
    most = max((shared for shared, _ in candidates), default=0)
    best = [value for shared, value in candidates if shared == most]
    if len(best) > 1:
        raise DatasetError(
            f"{subject} {len(best)} files of one name: mirror the dataset's folders and keep the suffixes"
        )
    return best[0] if best else None


def _shared_folders(image: Path, place: Path) -> int:
    upwards = zip(image.absolute().parts[-2::-1], place.parts[-2::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], upwards)))


def _read_scores(file: Path) -> Iterable[tuple[Path, float]]:
    for line, row in read_table(file, ("image", "score")):
        try:
            score = float(row["score"].replace(",", "."))  # no score has thousands, so a comma is decimal
        except ValueError:
            score = -1
        if not row["image"]:
            raise DatasetError(f"{file}, line {line}: the image cell is empty")
        if not 0 <= score <= 1:
            raise DatasetError(f"{file}, line {line}: expected an image and a score from 0 to 1, not '{row['score']}'")
        yield listed_path(Path(), row["image"]), score
