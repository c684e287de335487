"""What every dataset reader returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from forensic_cli.kinds import AUTHENTIC

# Each irregularity, and the rule that deals with it.
NOTES = {
    "image_unreadable": "images that cannot be read: left out",
    "mask_missing": "forgeries with no mask: image metrics only, not trained on",
    "mask_unreadable": "masks that cannot be read: image metrics only, not trained on",
    "mask_empty": "forgeries whose mask is empty: image metrics only, not trained on",
    "mask_resized": "masks of another size: resized to the image",
    "mask_rotated": "masks with their sides swapped: turned to fit the image's edges",
    "mask_as_stored": "masks that ignore their image's EXIF orientation: turned with the image",
    "mask_direction_unknown": "masks that may or may not follow their image's EXIF orientation: image metrics only, "
    "not trained on; give the mask the same tag, or store both upright",
    "mask_colour": "colour masks: any channel above 127 is edited",
    "mask_green": "red and green masks: green above 120 is edited",
    "mask_faint": "masks with no level above 127: any level above 0 is edited",
    "mask_matched_by_id": "masks matched by the number that ends their name",
    "mask_unused": "masks that belong to no forgery: ignored",
    "mask_marks_source": "masks that also cover a copy's source: detect is asked to mark it too",
    "authentic_no_mask": "images with no mask: taken as authentic",
    "authentic_blank_mask": "images with an empty mask: taken as authentic",
    "image_unlabelled": "images that the layout gives no label: left out",
    "cue_failed": "images on which a cue failed: scored without it",
    "prediction_missing": "images with no readable heatmap: scored as all zero",
    "prediction_resized": "heatmaps of another size: resized to the image",
    "prediction_as_stored": "heatmaps that ignore their image's EXIF orientation: turned with the image",
    "prediction_direction_unknown": "heatmaps that may or may not follow their image's EXIF orientation: scored as "
    "upright; if they ignore it, give them the same tag",
}


@dataclass(frozen=True)
class Example:
    image: Path
    kind: str
    mask: Path | None = None
    marks_source: bool = False  # a copy-move's mask covers the source too

    @property
    def forged(self) -> bool:
        return self.kind != AUTHENTIC


@dataclass(frozen=True)
class Dataset:
    path: Path  # as given: a folder or a list file
    layout: str
    examples: list[Example]
    notes: Counter[str] = field(default_factory=Counter)  # keyed as NOTES

    @property
    def root(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def name(self) -> str:
        named_by_folder = self.path.is_dir() or self.path.stem.lower() == "manifest"
        return self.root.resolve().name if named_by_folder else self.path.stem

    def name_of(self, example: Example) -> str:
        inside = example.image.is_relative_to(self.root)
        return (example.image.relative_to(self.root) if inside else example.image).as_posix()

    def files(self) -> list[Path]:
        return [self.path, *(file for example in self.examples for file in (example.image, example.mask) if file)]


def describe_notes(notes: Mapping[str, int]) -> list[str]:
    return [f"{notes[key]} {rule}" for key, rule in NOTES.items() if notes.get(key)]
