"""Whether two sketches are of one photo."""

import math

import numpy as np

from forensic_cli.comparison.agreement import Agreement
from forensic_cli.comparison.alignment import lay, overlap, place, refine
from forensic_cli.reuse.sketch import PREVIEW_AREA, Sketch

LEAST_OVERLAP = 0.3  # of either; less may be a shared logo
LEAST_SHARE, LEAST_PIXELS = 0.5, 1000
LEAST_FIDELITY = 0.95
MOST_DRIFT = (0.94, 0.98), (0.12, 0.17)  # by the share that agrees; small print seems to drift when it is shrunk
ONE_LINE = 0.09  # of the frame. One changed field is an edit; two receipts of one shop differ in more.


def confirm(known: Sketch, query: Sketch) -> tuple[np.ndarray, float] | None:
    """The placement of `known` on `query`, and the share of their detail that agrees."""
    if known.sha256 == query.sha256:
        return np.eye(3), 1.0
    for rough in place(known.features, query.features, known.size, query.size):
        if (placement := refine(known.grey, query.grey, rough, PREVIEW_AREA)) is None:
            continue
        common = overlap(placement, known.size, query.size)
        if max(common.of_original, common.of_suspect) < LEAST_OVERLAP:
            continue
        agreed = Agreement(lay(known.grey, query.grey, placement, math.inf))
        if _is_one_photo(agreed, known.is_page or query.is_page):
            return placement, agreed.share
    return None


def _is_one_photo(agreed: Agreement, is_page: bool) -> bool:
    if agreed.share < LEAST_SHARE or agreed.pixels < LEAST_PIXELS or agreed.fidelity < LEAST_FIDELITY:
        return False
    most_drift = float(np.interp(agreed.share, *MOST_DRIFT))
    if is_page:  # a printer repeats itself so well that only the finest drift tells two sheets apart
        places = agreed.rewritten()
        return len(places) <= 1 and sum(places) < ONE_LINE and agreed.drift() * agreed.shrunk < most_drift
    return agreed.drift() < most_drift
