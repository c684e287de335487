"""Telling which layout a dataset has."""

from pathlib import Path

from forensic_cli.datasets.examples import Dataset
from forensic_cli.datasets.generic import read_by_origin, read_folder_pair, read_json_list, read_tampered_pair
from forensic_cli.datasets.manifest import MANIFEST, read_manifest
from forensic_cli.datasets.published import read_casia, read_columbia, read_coverage, read_imd2020
from forensic_cli.errors import DatasetError
from forensic_cli.imaging.folders import list_folder

LIST_READERS = {".csv": read_manifest, ".tsv": read_manifest, ".txt": read_manifest, ".json": read_json_list}
EXPECTED = (
    "expected a manifest.csv; an IMDLBenCo .json list; images/ and masks/; Tp/ and Gt/; real/ and fake/; "
    "CASIA (Au/ with Sp/ or Tp/, and *_gt.png); "
    "Columbia (4cam_auth/, 4cam_splc/); COVERAGE (image/, mask/); or IMD2020 (*_orig.jpg, *_mask.png)"
)


def open_dataset(path: Path) -> Dataset:
    if not path.exists():
        raise DatasetError(f"{path} does not exist")
    if path.is_dir():
        dataset = _read_folder(path)
    elif reader := LIST_READERS.get(path.suffix.lower()):
        dataset = reader(path)
    else:
        raise DatasetError(f"{path} is not a dataset: {EXPECTED}")
    if not dataset.examples:
        raise DatasetError(f"{path} lists no images")
    return dataset


def _read_folder(root: Path) -> Dataset:
    if (root / MANIFEST).is_file():
        return read_manifest(root / MANIFEST)
    if pair := read_folder_pair(root):
        return pair
    listing = list_folder(root)
    if listing.unreadable:
        folder, why = listing.unreadable.popitem()
        raise DatasetError(f"cannot list {folder}: {why}")
    if inner := [str(file.parent) for file in listing.others if file.name == MANIFEST]:
        raise DatasetError(f"{root} holds datasets but is not one: name {', '.join(inner[:8])}")
    readers = read_casia, read_columbia, read_coverage, read_imd2020
    found = [dataset for read in readers if (dataset := read(root, listing.images))]
    if len(found) > 1:
        raise DatasetError(f"{root} holds {' and '.join(d.layout for d in found)}: name one folder for each")
    if dataset := found[0] if found else read_tampered_pair(root) or read_by_origin(root, listing.images):
        return dataset
    raise DatasetError(f"{root} has no layout that is known: {EXPECTED}")
