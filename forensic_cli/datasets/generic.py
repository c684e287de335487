"""Layouts that belong to no one dataset: pairs of folders, and IMDLBenCo's JSON lists."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from forensic_cli.datasets.collection import HONEST, MASK, ORIGINAL
from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.manifest import listed_path
from forensic_cli.datasets.masks import marked_in
from forensic_cli.errors import DatasetError, ImageError, reason
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import load_map
from forensic_cli.kinds import AUTHENTIC, GENERATED, ORIGINS, UNKNOWN

_ORIGINS = dict.fromkeys((HONEST, "real", "0_real", "nature"), AUTHENTIC) | {name: name for name in ORIGINS}
_ORIGINS |= dict.fromkeys(("fake", "1_fake", "ai"), GENERATED)


def read_folder_pair(root: Path) -> Dataset | None:
    """images/ and masks/. No mask, or an empty one, means authentic."""
    images, masks = _subfolder(root, "images"), _subfolder(root, "masks")
    if not (images and masks):
        return None
    pairs, notes = _pair(images, masks)
    examples = []
    for image, mask in pairs.items():
        if mask and not _is_blank(mask):
            examples.append(Example(image, UNKNOWN, mask))
        else:
            examples.append(Example(image, AUTHENTIC))
            notes["authentic_blank_mask" if mask else "authentic_no_mask"] += 1
    return Dataset(root, "images and masks", examples, notes)


def read_tampered_pair(root: Path) -> Dataset | None:
    """Forgeries in Tp/ and their masks in Gt/, as IMDLBenCo lays them out; authentic images, if any, in Au/."""
    forged, masks, authentic = (_subfolder(root, name) for name in ("tp", "gt", "au"))
    if not (forged and masks):
        return None
    pairs, notes = _pair(forged, masks)
    examples = [Example(image, AUTHENTIC) for image in (list_folder(authentic).images if authentic else [])]
    return Dataset(
        root, "Tp and Gt", examples + [Example(image, UNKNOWN, mask) for image, mask in pairs.items()], notes
    )


def read_by_origin(root: Path, images: Sequence[Path]) -> Dataset | None:
    """Generated and honest pictures in folders that say which they are, at any depth."""
    beside = {path.with_suffix(""): path for path in images if Path(path.stem).suffix in (ORIGINAL, MASK)}
    examples = []
    for image in (image for image in images if image.with_suffix("") not in beside):
        kinds = [kind for part in image.relative_to(root).parts[:-1] if (kind := _ORIGINS.get(part.lower()))]
        if kinds:
            examples.append(Example(image, kinds[0], beside.get(image.with_suffix(MASK))))
    if len({example.forged for example in examples}) < 2:
        return None
    return Dataset(root, "by origin", examples, Counter(image_unlabelled=len(images) - len(beside) - len(examples)))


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


def _subfolder(root: Path, name: str) -> Path | None:
    spellings = name, name.capitalize(), name.upper()
    return next((root / spelling for spelling in spellings if (root / spelling).is_dir()), None)


def _pair(image_folder: Path, mask_folder: Path) -> tuple[dict[Path, Path | None], Counter[str]]:
    """a.jpg has a.png, a_mask.png, a_gt.png or a.jpg.png."""
    masks: dict[Path, Path] = {}
    mask_files = list_folder(mask_folder).images
    for mask in mask_files:
        place = mask.relative_to(mask_folder)
        masks[place.with_name(place.stem)] = mask
        masks.setdefault(place.with_name(re.sub(r"[._-](mask|gt)$", "", place.stem, flags=re.IGNORECASE)), mask)
    pairs: dict[Path, Path | None] = {}
    owners: dict[Path, Path] = {}
    for image in list_folder(image_folder).images:
        place = image.relative_to(image_folder)
        pairs[image] = found = masks.get(place) or masks.get(place.with_name(place.stem))
        if found and owners.setdefault(found, image) != image:
            raise DatasetError(f"{found} could belong to {owners[found]} or to {image}: rename one, or use a manifest")
    if mask_files and not owners:
        raise DatasetError(
            f"no file in {mask_folder} is named like an image: {image_folder.name}/a.jpg needs {mask_folder.name}/a.png"
        )
    return pairs, Counter(mask_unused=len(mask_files) - len(owners))


def _locate(file: Path, cell: str) -> Path:
    """Beside the list, or else from the working folder, which is how IMDLBenCo reads it."""
    beside, from_here = listed_path(file.parent, cell), listed_path(Path(), cell)
    return from_here if from_here.exists() and not beside.exists() else beside


def _is_blank(mask: Path) -> bool:
    try:
        return not marked_in(load_map(mask))[0].any()
    except ImageError:
        return False  # counted as unreadable when it is used
