"""Measuring a system under one attack after another."""

import hashlib
from pathlib import Path
from typing import Any, ClassVar

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.layouts import LIST_READERS, open_dataset
from forensic_cli.datasets.writer import DatasetWriter
from forensic_cli.errors import ImageError
from forensic_cli.evaluation.answers import System
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.benchmark import count_notes, readable_examples
from forensic_cli.evaluation.metrics import overlap
from forensic_cli.evaluation.scoring import score_image
from forensic_cli.evaluation.summary import METRICS, summarise
from forensic_cli.files import sha256_of, write_atomically
from forensic_cli.imaging.loader import load_whole
from forensic_cli.imaging.operations import resize_mask, shape_of
from forensic_cli.progress import Track
from forensic_cli.results import MARKED


class DatasetSweep:
    """The benchmark's figures at each level."""

    columns = tuple(METRICS)
    plotted: ClassVar = {
        name: METRICS[name] for name in ("pixel_f1", "image_auc", "detection_rate", "false_alarm_rate")
    }
    shown = plotted

    def __init__(self, dataset: Dataset, system: System, seed: int, track: Track) -> None:
        self.dataset, self.system, self.seed, self.track = dataset, system, seed, track
        self.name = dataset.name
        self.inputs = dataset.files()

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for example in self.dataset.examples:
            contents = [_file_hash(file) for file in (example.image, example.mask) if file]
            digest.update(ascii((self.dataset.name_of(example), example.kind, contents)).encode())
        return digest.hexdigest()

    def measure(self, attack: Attack) -> dict[str, Any]:
        rows = []
        for example, picture, truth, notes in readable_examples(self.dataset, attack.slug, self.track):
            name = self.dataset.name_of(example)
            picture = attack.on_picture(picture, self.seed, name)
            truth = None if truth is None else resize_mask(truth, shape_of(picture.pixels))
            answer = self.system.answer(picture, example.image, example.marks_source)
            rows.append(score_image(name, example.kind, truth, answer, notes))
        return summarise(rows, self.seed) | {"notes": count_notes(self.dataset, rows)}

    def export(self, attack: Attack, folder: Path) -> None:
        writer = DatasetWriter(folder)
        stems = self._distinct_stems()
        for example, picture, truth, _ in readable_examples(self.dataset, f"Saving {attack.slug}", self.track):
            suffix, content = attack.as_file(picture.pixels, self.seed, self.dataset.name_of(example))
            truth = None if truth is None else resize_mask(truth, shape_of(load_whole(content).pixels))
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
    shown = {"verdict": "Verdict"} | plotted

    def __init__(self, image: Path, system: System, seed: int) -> None:
        self.image, self.system, self.seed = image, system, seed
        self.name = image.name
        self.inputs = [image]
        try:
            self.picture = load_whole(image)
        except ImageError as error:
            raise ImageError(f"{image}: {error}") from error
        self.clean = system.answer(self.picture, image).heatmap >= MARKED

    def fingerprint(self) -> str:
        return f"{self.name} {self.picture.sha256}"

    def measure(self, attack: Attack) -> dict[str, Any]:
        answer = self.system.answer(attack.on_picture(self.picture, self.seed, self.name), self.image)
        marked = resize_mask(answer.heatmap >= MARKED, shape_of(self.clean))
        iou = overlap(marked, self.clean).iou if (marked | self.clean).any() else 1.0
        return {"verdict": answer.verdict, "score": answer.score, "marked_share": float(marked.mean()), "mask_iou": iou}

    def export(self, attack: Attack, folder: Path) -> None:
        suffix, content = attack.as_file(self.picture.pixels, self.seed, self.name)
        write_atomically(folder / (self.image.stem + suffix), content)


def open_sweep(target: Path, system: System, seed: int, track: Track) -> DatasetSweep | ImageSweep:
    if target.is_dir() or target.suffix.lower() in LIST_READERS:
        return DatasetSweep(open_dataset(target), system, seed, track)
    return ImageSweep(target, system, seed)


def _file_hash(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:
        return None
