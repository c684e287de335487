"""Splicing: part of another photo is pasted in."""

import cv2
import numpy as np

from forensic_cli.synthesis import blending, cutouts, lettering, shapes
from forensic_cli.synthesis.chance import log_uniform, pick
from forensic_cli.synthesis.compositing import compose
from forensic_cli.synthesis.photos import PhotoLibrary
from forensic_cli.synthesis.processing import develop, frame
from forensic_cli.synthesis.scene import Edit, Scene


def splice(rng: np.random.Generator, scene: Scene, library: PhotoLibrary) -> Edit:
    style = pick(rng, {"object": 70, "selection": 14, "surface": 7, "horizon": 6, "words": 3})
    if style == "words" or scene.category == lettering.WORD:
        return lettering.retype(rng, scene)
    if style == "object" and (edit := _paste_object(rng, scene, library)):
        return edit
    if style == "surface":
        region = shapes.magic_wand(rng, scene.pixels)
    elif style == "horizon":
        region = shapes.beyond_horizon(rng, scene.pixels)
    else:
        region = shapes.selection(
            rng, scene.shape, log_uniform(rng, 0.02, 0.25) if rng.random() < 0.5 else rng.uniform(0.2, 0.6)
        )
    layer = develop(rng, _fitting_view(rng, scene, library, region))
    finish = pick(rng, {"none": 6, "colour": 2.5, "heal": 1.5})
    if finish == "colour":
        layer = blending.match_colour(rng, layer, scene.pixels, region)
    elif finish == "heal":
        layer = blending.heal(layer, scene.pixels, region)
    return blending.paste(rng, scene.pixels, layer, region), region


def _fitting_view(rng: np.random.Generator, scene: Scene, library: PhotoLibrary, region: np.ndarray) -> np.ndarray:
    """Of a few views of another photo, the one whose colour best suits the region."""
    _, donor = library.any_photo(rng, unlike=scene.photo)
    inside = region.astype(np.uint8)
    wanted = np.array(cv2.mean(scene.pixels, inside))
    views = [frame(rng, donor, scene.shape)[0] for _ in range(rng.integers(1, 4))]
    return min(views, key=lambda view: np.abs(cv2.mean(view, inside) - wanted).sum())


def _paste_object(rng: np.random.Generator, scene: Scene, library: PhotoLibrary) -> Edit | None:
    """Objects in places where they could belong leave only the seam and the grain to go by."""
    subject = scene.subject if scene.subject is not None and 0.01 < scene.subject.mean() < 0.5 else None
    aims = {"anywhere": 2} | ({} if subject is None else {"beside": 3.5, "head": 1.5, "itself": 2})
    aim = pick(rng, aims)
    found = library.any_object(rng, scene.category if aim != "anywhere" else None)
    if not found or found.photo is scene.photo:
        return None
    donor, outline = found.pixels, found.mask
    if subject is None or aim == "anywhere":
        only_top = rng.random() < 0.1
        outline = cutouts.top_part(rng, outline) if only_top else outline
        place = cutouts.anywhere(rng, outline, scene.shape, 0.2 if only_top else 0.55)
    elif aim == "beside":
        place = cutouts.beside(rng, outline, subject)
    elif aim == "head":
        outline = cutouts.top_part(rng, outline)
        place = cutouts.over(rng, outline, cutouts.top_part(rng, subject))
    else:  # as if from another shot of the same scene
        donor, outline = scene.pixels, subject
        place = cutouts.over(rng, outline, subject)
    layer, region = cutouts.cut_out(rng, donor, outline, scene.shape, place, aim != "itself" and rng.random() < 0.5)
    if subject is not None and aim in ("anywhere", "beside") and rng.random() < 0.35:
        region &= ~subject  # tucked behind the host's own object
    return compose(rng, scene.pixels, layer, region, foreign=aim != "itself")
