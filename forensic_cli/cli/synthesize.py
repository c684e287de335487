"""`forensic synthesize`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from forensic_cli.cli.options import Objects, Seed
from forensic_cli.cli.terminal import say, track
from forensic_cli.files import claim_new_folder
from forensic_cli.kinds import EDIT_KINDS
from forensic_cli.training.settings import Kind


def synthesize(
    photos: Annotated[Path, Option(help="A folder of authentic photos.")],
    out_dir: Annotated[Path, Option(help="A new folder for images/, masks/ and manifest.csv.")],
    count: Annotated[int, Option(min=1, help="How many images, the authentic ones included.")],
    kind: Annotated[Kind, Option(help="The kind of forgery.")] = "all",
    objects: Objects = None,
    fills: Annotated[Path | None, Option(help="A folder from `forensic redraw`, for neural inpainting.")] = None,
    pages: Annotated[
        Path | None, Option(help="Honest pictures in folders named screenshot, document and graphic.")
    ] = None,
    size: Annotated[int, Option(min=64, max=4096, help="The side of each image, in pixels.")] = 448,
    authentic_share: Annotated[float, Option(min=0, max=1, help="The share left unedited.")] = 0.25,
    post_process: Annotated[bool, Option(help="Filter, compress and resize each image after the edit.")] = True,
    seed: Seed = 0,
) -> None:
    """Make forgeries with exact masks from a folder of photos."""
    from forensic_cli.datasets.writer import DatasetWriter
    from forensic_cli.imaging.operations import encode_png
    from forensic_cli.synthesis.fills import find_fills
    from forensic_cli.synthesis.pages.library import find_pages
    from forensic_cli.synthesis.photos import find_photos
    from forensic_cli.synthesis.synthesiser import Synthesiser

    with claim_new_folder(out_dir):
        found = find_photos(photos, objects)
        say(f"{len(found)} photos, {sum(bool(photo.outlines) for photo in found)} with object outlines")
        kinds = EDIT_KINDS if kind == "all" else (kind,)
        redrawn = find_fills(fills) if fills else []
        synthesiser = Synthesiser(
            found, (size, size), kinds, authentic_share, seed, post_process, redrawn, find_pages(pages)
        )
        writer = DatasetWriter(out_dir)
        try:
            for index in track(range(count), "Synthesising", count):
                sample = synthesiser[index]
                writer.add(f"{index:06}.png", encode_png(sample.pixels), sample.kind, sample.mask)
        finally:
            if writer.examples:  # an interrupted run still leaves a usable dataset
                writer.finish()
        say(f"Wrote {count} images to {out_dir}")
