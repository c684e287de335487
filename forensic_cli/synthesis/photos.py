"""A folder of ordinary photos, with the outlines of their objects where those are given."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from forensic_cli.errors import DatasetError, ImageError, reason
from forensic_cli.files import write_array
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import load_map, load_whole
from forensic_cli.imaging.operations import Shape, resize_mask, shape_of, shrink_to

log = logging.getLogger(__name__)

LONGEST_SIDE = 1600  # larger photos are shrunk once and kept, because decoding them is slow
SLOW_FILE_BYTES = 500_000
MASKED_SHARE = 0.5  # how often a cut-out follows a mask file, which is finer than a polygon, where both exist


@dataclass(frozen=True)
class Outline:
    """One object: a mask file, or polygons with corners in 0..1."""

    category: str = ""
    mask_file: Path | None = None
    polygons: tuple[np.ndarray, ...] = ()

    def draw(self, shape: Shape) -> np.ndarray:
        mask = np.zeros(shape, np.uint8)
        if self.mask_file:
            try:
                levels = load_map(self.mask_file).max(2)
                return resize_mask(levels > levels.max() // 2, shape)
            except ImageError as error:
                raise DatasetError(f"object mask {self.mask_file}: {error}") from error
        for polygon in self.polygons:
            cv2.fillPoly(mask, [np.rint(polygon * shape[::-1] - 0.5).astype(np.int32)], 1)
        return mask > 0


@dataclass(frozen=True)
class Photo:
    path: Path
    outlines: tuple[Outline, ...] = ()


class Thing(NamedTuple):
    photo: Photo
    pixels: np.ndarray
    mask: np.ndarray
    category: str


def find_photos(folder: Path, objects: Path | None = None) -> list[Photo]:
    """The photos under `folder`.

    Outlines come from `objects` (a COCO JSON file or a folder of masks), from `*instances*.json` files under `folder`,
    and from the `masks` folder beside any `images` folder.
    """
    if not folder.is_dir():
        raise DatasetError(f"{folder} is not a folder")
    listing = list_folder(folder)
    mask_folder = objects if objects and objects.is_dir() else None
    paths = [
        path
        for path in listing.images
        if "masks" not in path.relative_to(folder).parts[:-1] and not (mask_folder and path.is_relative_to(mask_folder))
    ]
    if not paths:
        raise DatasetError(f"no photos in {folder}")
    coco_files = [path for path in listing.others if path.match("*instances*.json")]
    if objects and not mask_folder:
        coco_files = [objects]
    polygons = {name: outlines for file in coco_files for name, outlines in _read_coco(file).items()}
    photos = []
    for path in paths:
        beside = path.absolute().parent.with_name("masks") if path.absolute().parent.name == "images" else None
        masks = [place / f"{path.stem}.png" for place in (mask_folder, beside) if place]
        outlines = [Outline(mask_file=mask) for mask in masks if mask.is_file()][:1]
        photos.append(Photo(path, tuple(outlines or polygons.get(path.name, ()))))
    return photos


class PhotoLibrary:
    """Draws photos at random, passing over those that cannot be read. All processes share a `cache` of their pixels."""

    def __init__(self, photos: Sequence[Photo], cache: Path | None = None, longest: int = LONGEST_SIDE) -> None:
        self.photos, self.cache, self.longest = photos, cache, longest
        self.objects = [(photo, outline) for photo in photos for outline in photo.outlines]
        self._object_odds = _balanced_odds([outline for _, outline in self.objects])
        self._categories = np.array([outline.category for _, outline in self.objects])
        self._unreadable: set[Path] = set()

    def any_photo(self, rng: np.random.Generator, unlike: Photo | None = None) -> tuple[Photo, np.ndarray]:
        while len(self._unreadable) < len(self.photos):
            photo = self.photos[int(rng.integers(len(self.photos)))]
            pixels = self.pixels(photo)
            if pixels is not None and photo is not unlike:
                return photo, pixels
            if unlike and len(self._unreadable) == len(self.photos) - 1:
                raise DatasetError("a splice needs at least two readable photos")
        raise DatasetError(f"none of the {len(self.photos)} photos can be used")

    def any_object(self, rng: np.random.Generator, category: str | None = None) -> Thing | None:
        """An outlined object, of `category` if that is given; None if this draw found none."""
        if not self.objects:
            return None
        odds = self._object_odds if category is None else self._categories == category
        photo, outline = self.objects[rng.choice(len(odds), p=odds / odds.sum())]
        pixels = self.pixels(photo)
        if pixels is None:
            return None
        mask = outline.draw(shape_of(pixels))
        return Thing(photo, pixels, mask, outline.category) if mask.any() else None

    def pixels(self, photo: Photo) -> np.ndarray | None:
        if photo.path in self._unreadable:
            return None
        try:
            if self.cache:
                return _read_once(photo.path, self.longest, self.cache)
            return (_read_and_keep if photo.path.stat().st_size > SLOW_FILE_BYTES else _read)(photo.path, self.longest)
        except (ImageError, OSError) as error:
            log.warning("skipping %s: %s", photo.path, reason(error))
            self._unreadable.add(photo.path)
            return None


def _read(path: Path, longest: int) -> np.ndarray:
    pixels = shrink_to(load_whole(path).pixels, longest)
    if why_unjudgeable(pixels):
        raise ImageError("too small or too flat to use")
    return pixels


_read_and_keep = lru_cache(maxsize=200)(_read)


def _read_once(path: Path, longest: int, cache: Path) -> np.ndarray:
    status = path.stat()
    key = hashlib.sha256(ascii((str(path.resolve()), status.st_size, status.st_mtime_ns, longest)).encode()).hexdigest()
    if not (file := cache / "photos" / f"{key[:32]}.npy").exists():
        write_array(file, _read(path, longest))
    return np.asarray(np.load(file, "r"))


def _balanced_odds(outlines: Sequence[Outline]) -> np.ndarray:
    """Damp the common categories a little, so that the rare ones are seen too."""
    counts = Counter(outline.category for outline in outlines)
    odds = np.array([counts[outline.category] ** -0.2 for outline in outlines])
    masked = np.array([outline.mask_file is not None for outline in outlines], bool)
    odds[masked] *= MASKED_SHARE / (odds[masked].sum() or 1)
    odds[~masked] *= (1 - MASKED_SHARE) / (odds[~masked].sum() or 1)
    return odds


def _read_coco(file: Path) -> dict[str, list[Outline]]:
    outlines = defaultdict(list)
    try:
        content = json.loads(file.read_bytes())
        images = {image["id"]: image for image in content["images"]}
        for annotation in content["annotations"]:
            image, segments = images[annotation["image_id"]], annotation.get("segmentation")
            if segments and isinstance(segments, list):  # the others are crowds, in run-length code
                polygons = tuple(
                    np.reshape(corners, (-1, 2)) / (image["width"], image["height"]) for corners in segments
                )
                outlines[Path(image["file_name"]).name].append(Outline(str(annotation["category_id"]), None, polygons))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DatasetError(f"{file} is not a readable COCO instances file: {reason(error)}") from error
    return outlines
