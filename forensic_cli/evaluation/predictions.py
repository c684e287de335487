"""Another tool's saved heatmaps, as a thing to benchmark."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from forensic_cli.datasets.examples import Dataset
from forensic_cli.datasets.manifest import listed_path, read_table
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.answers import Answer, uncalibrated_answer
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import Picture, load_map
from forensic_cli.imaging.operations import resize_map, shape_of

SCORES = "scores.csv"

Value = TypeVar("Value")


class SavedPredictions:
    """Grey heatmaps named like their images. An image's score is in scores.csv, or else is its heatmap's maximum."""

    def __init__(self, folder: Path, datasets: Sequence[Dataset]) -> None:
        self.identity = {"name": folder.resolve().name, "mode": "predictions"}
        self.files = list_folder(folder).images
        images = {example.image for dataset in datasets for example in dataset.examples}
        # In a folder that `detect --out-dir` wrote, masks and overlays lie beside the heatmaps.
        heatmaps = [file for file in self.files if file.name.endswith(".heatmap.png")] or self.files
        self.heatmaps = _ByImage((file.relative_to(folder).with_name(file.stem), file) for file in heatmaps).assign(
            images
        )
        for dataset in datasets:
            if not any(example.image in self.heatmaps for example in dataset.examples):
                stem = dataset.examples[0].image.stem
                raise DatasetError(f"{folder} has no heatmap for any image of {dataset.name}: expected {stem}.png")
        self.scores = None
        if (folder / SCORES).is_file():
            self.scores = _ByImage(_read_scores(folder / SCORES)).assign(images)
            if unscored := sorted(self.heatmaps.keys() - self.scores.keys()):
                raise DatasetError(f"{folder / SCORES} has no row for {unscored[0]}")

    def answer(self, picture: Picture, image: Path, mark_source: bool = False) -> Answer:
        shape = shape_of(picture.pixels)
        try:
            levels = load_map(self.heatmaps[image])
        except (KeyError, ImageError):
            return uncalibrated_answer(np.zeros(shape, np.uint8), 0.0, ("prediction_missing",))
        if (levels[..., 0] != levels[..., 1]).any() or (levels[..., 0] != levels[..., 2]).any():
            raise DatasetError(f"{self.heatmaps[image]} is in colour: a heatmap must be grey, with white as edited")
        heatmap = levels[..., 0]
        score = int(heatmap.max()) / 255 if self.scores is None else self.scores[image]
        return uncalibrated_answer(
            resize_map(heatmap, shape), score, () if heatmap.shape == shape else ("prediction_resized",)
        )


class _ByImage(Generic[Value]):
    """Finds what is filed under an image's name or stem. Among namesakes, the folders above them decide."""

    def __init__(self, entries: Iterable[tuple[Path, Value]]) -> None:
        self.entries = defaultdict(list)
        for place, value in entries:
            for name in {place.name, re.sub(r"[._-](heatmap|pred|prediction|mask)$", "", place.name)}:
                self.entries[name].append((place, value))

    def assign(self, images: Iterable[Path]) -> dict[Path, Value]:
        claims = defaultdict(list)
        for image in sorted(images):
            candidates = self.entries.get(image.name) or self.entries.get(image.stem, [])
            if best := _closest(
                [(_shared_folders(image, entry[0]), entry) for entry in candidates], f"{image} matches"
            ):
                claims[best].append((_shared_folders(image, best[0]), image))
        return {
            owner: value
            for (place, value), rivals in claims.items()
            if (owner := _closest(rivals, f"the prediction {place} matches"))
        }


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
        if not row["image"] or not 0 <= score <= 1:
            raise DatasetError(f"{file}, line {line}: expected an image and a score from 0 to 1, not '{row['score']}'")
        yield listed_path(Path(), row["image"]), score
