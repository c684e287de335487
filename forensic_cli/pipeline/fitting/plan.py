"""Which pictures a fit looks at."""

from collections.abc import Iterable, Sequence

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.kinds import DOCUMENT, GRAPHIC, PHOTO, SCREENSHOT
from forensic_cli.synthesis import cases
from forensic_cli.synthesis.cases import CHANGED, CLONED, FORGED, ORIGINAL, OVERLAID, REPEATING, Case
from forensic_cli.synthesis.chance import pick
from forensic_cli.synthesis.pages.library import DRAWN, Pages
from forensic_cli.synthesis.photos import Photo

PASSED_ON = (cases.RESAVED, cases.CROPPED, cases.MESSENGER)
PHOTOS_PER_DRAWN_PAGE = 10  # of each content
STUDY_ODDS = {
    (PHOTO, CLONED): 36,
    (PHOTO, cases.MESSENGER): 7,
    (PHOTO, CHANGED): 9,
    (PHOTO, OVERLAID): 7,
    (PHOTO, REPEATING): 15,
    (DOCUMENT, CLONED): 15,
    (DOCUMENT, ORIGINAL): 3,
    (SCREENSHOT, ORIGINAL): 2,
    (SCREENSHOT, CHANGED): 2,
    (DOCUMENT, OVERLAID): 2,
    (GRAPHIC, ORIGINAL): 2,
    (GRAPHIC, CHANGED): 2,
}

Item = Case | Example  # one to make, or a labelled file


def plan_fit(photos: Sequence[Photo], pages: Pages, examples: Sequence[Example]) -> list[Item]:
    """Each honest picture as it is, changed in honest ways, and forged; and each labelled forgery as it is."""
    honest = [*photos, *(Photo(example.image) for example in examples if not example.forged)]
    wanted: list[tuple[Photo | None, str, str]] = []
    for index, photo in enumerate(honest):
        versions = [
            ORIGINAL,
            CHANGED,
            FORGED,
            *((OVERLAID, FORGED), (OVERLAID,), (PASSED_ON[index // 3 % 3],))[index % 3],
        ]
        wanted += [(photo, PHOTO, version) for version in versions]
    for content in DRAWN:
        for index, page in enumerate([*pages.get(content, ()), *[None] * (len(honest) // PHOTOS_PER_DRAWN_PAGE)]):
            versions = [ORIGINAL, *((CHANGED,), (FORGED,), (OVERLAID,), (cases.MESSENGER,), (FORGED,))[index % 5]]
            versions += [FORGED] * (content == DOCUMENT and index % 2)
            wanted += [(page, content, version) for version in versions]
    # Few photos are left with their sensor's pattern, too few to fit its detector on by themselves.
    uncompressed = [
        Case(photo, PHOTO, FORGED if index % 3 else CHANGED, len(wanted) + index, uncompressed=True)
        for index, photo in enumerate(honest[::5])
    ]
    return [*_numbered(wanted), *uncompressed, *(example for example in examples if example.forged)]


def plan_study(photos: Sequence[Photo], pages: Pages, count: int, seed: int) -> list[Item]:
    """For what detectors learn by themselves: mostly copies, and honest things that repeat."""
    rng, wanted = np.random.default_rng(seed), []
    for _ in range(count):
        content, version = pick(rng, STUDY_ODDS)
        sources = photos if content == PHOTO else pages.get(content, ()) if rng.random() < 0.5 else ()
        wanted.append((sources[int(rng.integers(len(sources)))] if sources else None, content, version))
    return _numbered(wanted)


def plan_calibration(photos: Sequence[Photo]) -> list[Item]:
    return _numbered((photo, PHOTO, version) for photo in photos for version in cases.HONEST_VERSIONS)


def _numbered(wanted: Iterable[tuple[Photo | None, str, str]]) -> list[Item]:
    return [Case(*each, number) for number, each in enumerate(wanted)]
