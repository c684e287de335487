"""Measuring systems under one attack after another."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.manifest import MANIFEST, read_manifest
from forensic_cli.datasets.masks import load_example
from forensic_cli.datasets.writer import DatasetWriter
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.benchmark import count_notes
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.evaluation.scorer import Scorer
from forensic_cli.evaluation.summary import METRICS, summarise
from forensic_cli.files import FileKind, SealedKind, sha256_of, write_atomically
from forensic_cli.imaging.loader import load_whole
from forensic_cli.imaging.operations import shape_of
from forensic_cli.progress import Track
from forensic_cli.results import MARKED

ATTACKED_PICTURE = SealedKind("attacked picture")


class DatasetSweep:
    """The benchmark's figures at each level."""

    columns = tuple(METRICS)
    plotted: ClassVar = {
        name: METRICS[name] for name in ("pixel_f1", "image_auc", "detection_rate", "false_alarm_rate")
    }
    shown = plotted

    def __init__(self, dataset: Dataset, scorer: Scorer, seed: int, track: Track) -> None:
        self.dataset, self.scorer, self.seed, self.track = dataset, scorer, seed, track
        self.name = dataset.name
        self.inputs = dataset.files()

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for example in self.dataset.examples:
            contents = [_file_hash(file) for file in (example.image, example.mask) if file]
            digest.update(ascii((self.dataset.name_of(example), example.kind, contents)).encode())
        return digest.hexdigest()

    def measure(self, attack: Attack) -> list[dict[str, Any]]:
        """By system."""
        by_image = [scored.rows for scored in self.scorer(self.dataset, attack, self.seed, attack.slug, self.track)]
        by_system = list(zip(*by_image, strict=True))
        return [
            summarise(rows, self.seed, by_system[0] if number else None) | {"notes": count_notes(self.dataset, rows)}
            for number, rows in enumerate(by_system)
        ]

    def export_claims(self, attack: Attack, folder: Path) -> list[tuple[Path, FileKind]]:
        writer, suffix = DatasetWriter(folder), _suffix(attack)
        stems = self._distinct_stems().values()
        pictures = [(file, ATTACKED_PICTURE) for stem in stems for file in writer.places(stem + suffix)]
        return [*pictures, (folder / MANIFEST, FileKind("a list of attacked pictures", _lists_attacked_pictures))]

    def export(self, attack: Attack, folder: Path) -> None:
        writer = DatasetWriter(folder, ATTACKED_PICTURE)
        stems = self._distinct_stems()
        for example in self.track(self.dataset.examples, f"Saving {attack.slug}", len(stems)):
            try:
                picture, truth, _ = load_example(example)
            except ImageError:  # it was named when the level was measured
                continue
            suffix, content = attack.as_file(picture.pixels, self.seed, self.dataset.name_of(example))
            if truth is not None:
                shape = shape_of(load_whole(content).pixels)
                truth = attack.on_mask(truth, picture.pixels, self.seed, self.dataset.name_of(example), shape)
            writer.add(stems[example] + suffix, content, example.kind, truth, example.marks_source)
        writer.finish()

    def _distinct_stems(self) -> dict[Example, str]:
        examples = self.dataset.examples
        clash = len({example.image.stem.casefold() for example in examples}) < len(examples)
        return {e: f"{index:06}_{e.image.stem}" if clash else e.image.stem for index, e in enumerate(examples)}


class ImageSweep:
    """With no ground truth: how the score holds up, and how much of the unattacked picture's mask remains."""

    columns = ("verdict", "score", "marked_share", "mask_iou")
    plotted: ClassVar = {"score": "Score", "marked_share": "Share marked", "mask_iou": "IoU with the clean mask"}
    shown: ClassVar = {"verdict": "Verdict", "score": "Score", "marked_share": "Marked", "mask_iou": "Mask IoU"}

    def __init__(self, image: Path, scorer: Scorer, seed: int) -> None:
        self.image, self.scorer, self.seed = image, scorer, seed
        self.name = image.name
        self.inputs = [image]
        try:
            self.picture = load_whole(image)
        except ImageError as error:
            raise ImageError(f"{image}: {error}") from error
        self.clean = [system.answer(self.picture, image).heatmap >= MARKED for system in scorer.systems]

    def fingerprint(self) -> str:
        return f"{self.name} {self.picture.sha256}"

    def measure(self, attack: Attack) -> list[dict[str, Any]]:
        """By system."""
        picture, figures = attack.on_picture(self.picture, self.seed, self.name), []
        for system, clean in zip(self.scorer.systems, self.clean, strict=True):
            answer = system.answer(picture, self.image)
            marked = answer.heatmap >= MARKED
            clean = attack.on_mask(clean, self.picture.pixels, self.seed, self.name, shape_of(marked))
            iou = overlap(marked, clean).iou if (marked | clean).any() else 1.0
            figures.append(
                dict(zip(self.columns, (answer.verdict, answer.score, float(marked.mean()), iou), strict=True))
            )
        return figures

    def export_claims(self, attack: Attack, folder: Path) -> list[tuple[Path, FileKind]]:
        return [(folder / (self.image.stem + _suffix(attack)), ATTACKED_PICTURE)]

    def export(self, attack: Attack, folder: Path) -> None:
        suffix, content = attack.as_file(self.picture.pixels, self.seed, self.name)
        write_atomically(folder / (self.image.stem + suffix), ATTACKED_PICTURE.seal(content))


def _suffix(attack: Attack) -> str:
    """By a trial, so that it cannot differ from what the attack does."""
    return attack.as_file(np.zeros((64, 64, 3), np.uint8), 0, "")[0]


def _lists_attacked_pictures(manifest: Path) -> bool:
    with suppress(DatasetError):
        images = [example.image for example in read_manifest(manifest).examples if example.image.exists()]
        return bool(images) and all(map(ATTACKED_PICTURE.holds, images))
    return False


def _file_hash(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:
        return None
