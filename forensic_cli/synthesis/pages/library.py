"""Drawing a page of a given content at random."""

from pathlib import Path

import numpy as np

from forensic_cli.errors import DatasetError
from forensic_cli.imaging.operations import Shape
from forensic_cli.kinds import DOCUMENT, GRAPHIC, SCREENSHOT
from forensic_cli.synthesis.pages.graphics import any_graphic
from forensic_cli.synthesis.pages.papers import any_paper, captured
from forensic_cli.synthesis.pages.screens import any_screen
from forensic_cli.synthesis.photos import Photo, PhotoLibrary, find_photos
from forensic_cli.synthesis.processing import frame

DRAWN = {SCREENSHOT: any_screen, DOCUMENT: any_paper, GRAPHIC: any_graphic}
LONGEST_PAGE = 3000  # pixels; a long receipt keeps its own

Pages = dict[str, list[Photo]]  # by content


def find_pages(folder: Path | None) -> Pages:
    """`folder` holds a folder for each content that it has real examples of."""
    if folder is None:
        return {}
    pages = {content: find_photos(folder / content) for content in DRAWN if (folder / content).is_dir()}
    if not pages:
        raise DatasetError(f"no pages in {folder}: it needs a folder named {', '.join(DRAWN)}, or several of them")
    return pages


class PageLibrary:
    def __init__(self, photos: PhotoLibrary, pages: Pages) -> None:
        """`photos` illustrate the pages that are drawn."""
        self.photos = photos
        self.real = {
            content: PhotoLibrary(found, photos.cache, LONGEST_PAGE) for content, found in pages.items() if found
        }

    def any_page(self, rng: np.random.Generator, content: str, real_share: float = 0.5) -> np.ndarray:
        shown: list[np.ndarray] = []

        def photo(shape: Shape) -> np.ndarray:
            # Decoding takes longer than all the drawing, so a page with many pictures shows views of a few photos.
            if len(shown) < 4:
                shown.append(self.photos.any_photo(rng)[1])
            source = shown[-1] if len(shown) < 4 else shown[int(rng.integers(4))]
            return frame(rng, source, (max(1, shape[0]), max(1, shape[1])))[0]

        if content not in self.real or rng.random() > real_share:
            return DRAWN[content](rng, photo)
        page = self.real[content].any_photo(rng)[1]
        return captured(rng, page, photo) if content == DOCUMENT and rng.random() < 0.2 else page
