"""The training and validation samples that a run's settings ask for."""

import copy
import logging
import math
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forensic_cli.datasets.examples import Example, describe_notes
from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.imaging.operations import Shape
from forensic_cli.kinds import AUTHENTIC, EDIT_KINDS, UNKNOWN
from forensic_cli.progress import Item, Track
from forensic_cli.synthesis.details import NATIVE_SIDE, DetailSamples
from forensic_cli.synthesis.fills import find_fills
from forensic_cli.synthesis.pages.library import find_pages
from forensic_cli.synthesis.photos import find_photos
from forensic_cli.synthesis.sorting import SortingSamples
from forensic_cli.synthesis.synthesiser import Sample, Synthesiser
from forensic_cli.training.batches import Source
from forensic_cli.training.labelled import VALIDATION_SEED, LabelledSource
from forensic_cli.training.settings import TrainingSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    training: "Resizable"
    validation: Source
    epoch_size: int
    validation_size: int
    authentic: list[Path]  # photos kept out of training, to calibrate on
    view_side: int  # the size at which whole pictures look as the samples did


def open_sources(
    settings: TrainingSettings, shape: Shape, track: Track, for_scout: bool = False, cache: Path | None = None
) -> Sources:
    crop = round(math.sqrt(math.prod(shape)))
    if settings.photos:
        kinds = EDIT_KINDS if settings.kind == "all" else (settings.kind,)
        kept, held = hold_out(find_photos(settings.photos, settings.objects), settings.held_out, lambda p: p.path)
        if not held:
            raise DatasetError("training needs at least two photos, so that one can be held out")
        fills, held_names = find_fills(settings.fills) if settings.fills else [], {photo.path.stem for photo in held}
        kept_fills, held_fills = ([fill for fill in fills if (fill.name in held_names) == out] for out in (False, True))
        pages = find_pages(settings.pages)
        make = partial(Synthesiser, shape=shape, kinds=kinds, cache=cache)
        made = make(kept, seed=settings.seed, post_process=settings.post_process, fills=kept_fills, pages=pages)
        unseen = make(held, seed=VALIDATION_SEED, fills=held_fills)
        training: Resizable = made
        validation: Source = unseen
        epoch_size, view_side = len(kept), 2 * crop  # a sample shows about half of a photo's width
        if for_scout:
            training, validation = (SortingSamples(each.pages, shape, each.seed) for each in (made, unseen))
            view_side = crop
        elif settings.details:
            training, validation, view_side = DetailSamples(made), DetailSamples(unseen), NATIVE_SIDE
        authentic = [] if for_scout else [photo.path for photo in held]
    else:
        learnt, checked = _split_dataset(settings, track)
        training = LabelledSource(learnt, shape, settings.seed, settings.post_process)
        validation = LabelledSource(checked, shape)
        epoch_size, authentic, view_side = len(learnt), [e.image for e in checked if not e.forged], crop
    if settings.validation_data:
        validation = LabelledSource(_usable_examples(settings.validation_data, settings.kind, track), shape)
    validation[0]  # fail now, not at the first validation
    available = len(validation.examples) if isinstance(validation, LabelledSource) else settings.validation_samples
    return Sources(training, validation, epoch_size, min(available, settings.validation_samples), authentic, view_side)


class Enlarging:
    """A source whose samples take `shape` from `start` on. Most is learnt as well, and faster, from small ones."""

    def __init__(self, source: "Resizable", start: int, shape: Shape) -> None:
        self.source, self.start = source, start
        self.larger = copy.copy(source)
        self.larger.shape = shape

    def __getitem__(self, index: int) -> Sample:
        return (self.source if index < self.start else self.larger)[index]


def hold_out(items: Sequence[Item], share: float, path: Callable[[Item], Path]) -> tuple[list[Item], list[Item]]:
    """Split into (kept, held out) by a hash of the name, so that a copy in another folder falls on the same side."""
    names = sorted({path(item).stem for item in items}, key=lambda stem: (zlib.crc32(ascii(stem).encode()), stem))
    count = min(max(round(share * len(names)), min(2, len(names) // 2)), len(names) - 1)  # a splice needs two
    places = {name: place for place, name in enumerate(names[:count])}
    held = sorted((item for item in items if path(item).stem in places), key=lambda item: places[path(item).stem])
    return [item for item in items if path(item).stem not in places], held


Resizable = Synthesiser | SortingSamples | DetailSamples | LabelledSource


def _split_dataset(settings: TrainingSettings, track: Track) -> tuple[list[Example], list[Example]]:
    """Each class gives its share. With --validation-data only authentic images are held out, for calibration."""
    if settings.data is None:
        raise DatasetError("training needs photos or a labelled dataset")
    examples = _usable_examples(settings.data, settings.kind, track)
    forged = [example for example in examples if example.forged]
    kept, held = hold_out([e for e in examples if not e.forged], settings.held_out, lambda e: e.image)
    if settings.validation_data:
        return kept + forged, held
    kept_forged, held_forged = hold_out(forged, settings.held_out, lambda e: e.image)
    if not held + held_forged:
        raise DatasetError(f"{settings.data} has too few images to hold one out: give --validation-data")
    return kept + kept_forged, held + held_forged


def _usable_examples(path: Path, kind: str, track: Track) -> list[Example]:
    """Read everything once, so that what cannot be learnt from is counted before training starts."""
    dataset = open_dataset(path)
    kinds = {example.kind for example in dataset.examples}
    everything = kind == "all" or kinds <= {AUTHENTIC, UNKNOWN}  # where no kind is named, the user's word holds
    wanted = [example for example in dataset.examples if everything or example.kind in (kind, AUTHENTIC)]
    usable, notes = [], Counter(dataset.notes)
    for example in track(wanted, f"Checking {dataset.name}", len(wanted)):
        try:
            _, mask, found = load_example(example)
        except ImageError as error:
            log.warning("skipping %s: %s", example.image, error)
            mask, found = None, ["image_unreadable"]
        notes.update(found)
        if mask is not None:
            usable.append(example)
    for line in describe_notes(notes):
        log.warning("%s: %s", dataset.name, line)
    forged = sum(example.forged for example in usable)
    if not forged:
        raise DatasetError(f"{path} has no usable forgery for --kind {kind} (its kinds: {', '.join(sorted(kinds))})")
    log.info("%s: using %d forged and %d authentic images", dataset.name, forged, len(usable) - forged)
    return usable
