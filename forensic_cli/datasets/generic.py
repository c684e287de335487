"""Layouts that belong to no one dataset: a pair of folders, and IMDLBenCo's JSON lists."""

import json
import re
from collections import Counter
from pathlib import Path

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.manifest import listed_path
from forensic_cli.datasets.masks import read_mask
from forensic_cli.errors import DatasetError, ImageError, reason
from forensic_cli.imaging.folders import list_folder
from forensic_cli.kinds import AUTHENTIC, UNKNOWN


def read_folder_pair(root: Path) -> Dataset:
    """images/a.jpg has masks/a.png, a_mask.png, a_gt.png or a.jpg.png. No mask, or an empty one, means authentic."""
    masks: dict[Path, Path] = {}
    mask_files = list_folder(root / "masks").images
    for mask in mask_files:
        place = mask.relative_to(root / "masks")
        masks[place.with_name(place.stem)] = mask
        masks.setdefault(place.with_name(re.sub(r"[._-](mask|gt)$", "", place.stem, flags=re.IGNORECASE)), mask)
    examples: list[Example] = []
    owners: dict[Path, Path] = {}
    notes: Counter[str] = Counter()
    for image in list_folder(root / "images").images:
        place = image.relative_to(root / "images")
        found = masks.get(place) or masks.get(place.with_name(place.stem))
        if found and owners.setdefault(found, image) != image:
            raise DatasetError(f"{found} could belong to {owners[found]} or to {image}: rename one, or use a manifest")
        if found and not _is_blank(found):
            examples.append(Example(image, UNKNOWN, found))
        else:
            examples.append(Example(image, AUTHENTIC))
            notes["authentic_blank_mask" if found else "authentic_no_mask"] += 1
    if mask_files and not owners:
        raise DatasetError(f"no file in {root / 'masks'} is named like an image: images/a.jpg needs masks/a.png")
    notes["mask_unused"] = len(mask_files) - len(owners)
    return Dataset(root, "images and masks", examples, notes)


def read_json_list(file: Path) -> Dataset:
    """[[image, mask], ...], with "Negative" as the mask of an authentic image."""
    expected = 'expected an IMDLBenCo list: [["image.jpg", "mask.png"], ["authentic.jpg", "Negative"], ...]'
    try:
        pairs = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise DatasetError(f"cannot read {file} ({reason(error)}); {expected}") from error
    if not isinstance(pairs, list):
        raise DatasetError(f"{file}: {expected}")
    examples = []
    for number, pair in enumerate(pairs, 1):
        match pair:
            case [str(image), "Negative"]:
                examples.append(Example(_locate(file, image), AUTHENTIC))
            case [str(image), str(mask)]:
                examples.append(Example(_locate(file, image), UNKNOWN, _locate(file, mask) if mask else None))
            case _:
                raise DatasetError(f"{file}, entry {number}: {expected}")
    return Dataset(file, "IMDLBenCo list", examples)


def _locate(file: Path, cell: str) -> Path:
    """Beside the list, or else from the working folder, which is how IMDLBenCo reads it."""
    beside, from_here = listed_path(file.parent, cell), listed_path(Path(), cell)
    return from_here if from_here.exists() and not beside.exists() else beside


def _is_blank(mask: Path) -> bool:
    try:
        return not read_mask(mask)[0].any()
    except ImageError:
        return False  # counted as unreadable when it is used
