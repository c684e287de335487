"""Public datasets in the layouts that their authors chose. Each reader takes every image file under `root`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.errors import DatasetError
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE, MULTI, SPLICE

_MASK_ENDING = re.compile(r"_(gt|mask)$", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"gts?|masks?|ground[ _-]?truths?", re.IGNORECASE)


def read_casia(root: Path, files: Sequence[Path]) -> Dataset | None:
    masks = [file for file in files if _is_casia_mask(file.relative_to(root))]
    pictures = [file for file in files if not _is_casia_mask(file.relative_to(root))]
    forged = [file for file in pictures if re.match(r"(Sp|Tp)_[SD]_", file.name)]
    if not forged:
        return None
    versions = {"CASIA v1" if file.name.startswith("Sp") else "CASIA v2" for file in forged}
    if len(versions) > 1:
        raise DatasetError(f"{root} holds both CASIA v1 and v2: name one folder for each")
    notes: Counter[str] = Counter()
    by_name = {_MASK_ENDING.sub("", mask.stem): mask for mask in masks}
    forged_names = {file.stem for file in forged}
    by_id = defaultdict(list)
    for name, mask in by_name.items():
        if name not in forged_names:
            by_id[_trailing_id(name)].append(mask)
    examples = [
        Example(file, AUTHENTIC) for file in pictures if file.name.startswith("Au_") or file.parent.name == "Au"
    ]
    for file in forged:
        found = by_name.get(file.stem)
        if found is None and len(candidates := by_id[_trailing_id(file.stem)]) == 1:
            found = candidates.pop()
            notes["mask_matched_by_id"] += 1
        by_folder = (
            {"CM": COPY_MOVE, "Sp": SPLICE}.get(found.parent.name) if found and found.parent != file.parent else None
        )
        examples.append(Example(file, by_folder or (COPY_MOVE if file.name[3] == "S" else SPLICE), found))
    return _dataset(root, versions.pop(), examples, pictures, masks, notes)


def read_columbia(root: Path, files: Sequence[Path]) -> Dataset | None:
    # The authentic folder's edge masks mark no forgery, and the "_3" masks are another view of the same edit.
    masks = {f.stem: f for f in files if f.stem.endswith("_edgemask") and "4cam_auth" not in f.parts[-3:]}
    pictures = [file for file in files if "_edgemask" not in file.stem]
    folders = {file: file.absolute().parent.name for file in pictures}
    forged = [Example(f, SPLICE, masks.get(f"{f.stem}_edgemask")) for f in pictures if folders[f] == "4cam_splc"]
    authentic = [Example(file, AUTHENTIC) for file in pictures if folders[file] == "4cam_auth"]
    return _dataset(root, "Columbia", authentic + forged, pictures, list(masks.values())) if forged else None


def read_coverage(root: Path, files: Sequence[Path]) -> Dataset | None:
    masks = {file.stem: file for file in files if file.parent.name == "mask" and file.stem.endswith("forged")}
    pictures = [file for file in files if file.parent.name == "image"]
    forged = [
        Example(f, COPY_MOVE, masks.get(f"{f.stem[:-1]}forged")) for f in pictures if re.fullmatch(r"\d+t", f.stem)
    ]
    authentic = [Example(file, AUTHENTIC) for file in pictures if file.stem.isdigit()]
    return _dataset(root, "COVERAGE", authentic + forged, pictures, list(masks.values())) if forged else None


def read_imd2020(root: Path, files: Sequence[Path]) -> Dataset | None:
    masks = {file.with_name(file.stem.removesuffix("_mask")): file for file in files if file.stem.endswith("_mask")}
    pictures = [file for file in files if not file.stem.endswith("_mask")]
    if not masks or not any(file.stem.endswith("_orig") for file in pictures):
        return None
    examples = [
        Example(file, AUTHENTIC)
        if file.stem.endswith("_orig")
        else Example(file, MULTI, masks.get(file.with_name(file.stem)))
        for file in pictures
    ]
    return _dataset(root, "IMD2020", examples, pictures, list(masks.values()))


def _is_casia_mask(place: Path) -> bool:
    """Repacked copies give a mask its image's very name, in a folder of masks."""
    return bool(_MASK_ENDING.search(place.stem)) or any(map(_MASK_FOLDER.fullmatch, place.parts[:-1]))


def _trailing_id(name: str) -> str:
    return name.rpartition("_")[2]


def _dataset(
    root: Path,
    layout: str,
    examples: list[Example],
    pictures: Sequence[Path],
    masks: Sequence[Path],
    notes: Counter[str] | None = None,
) -> Dataset:
    left_over = Counter(
        image_unlabelled=len(set(pictures) - {example.image for example in examples}),
        mask_unused=len(set(masks) - {example.mask for example in examples}),
    )
    return Dataset(root, layout, examples, left_over + (notes or Counter()))
