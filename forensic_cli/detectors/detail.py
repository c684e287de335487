"""A network that sees a page's own pixels, for characters that were typed over, added or erased."""

import numpy as np

from forensic_cli.detectors.interface import DETAIL, Sentences, Setup, Subject, Trace
from forensic_cli.detectors.network import UNDER_OVERLAY, NetworkDetector
from forensic_cli.errors import CheckpointError
from forensic_cli.imaging.operations import blur, grow, shape_of
from forensic_cli.kinds import DOCUMENT, SCREENSHOT
from forensic_cli.models.prediction import Prediction, sigmoid

SMOOTHING = 2.5  # pixels: the size of a character does not grow with its page
MARKED_BELOW_PEAK, SURELY_MARKED = 1.5, 1  # logits
MARGIN = 2  # pixels


class DetailDetector(NetworkDetector):
    name, title = DETAIL, "Fine detail"
    sentences = Sentences(
        "The marked characters, or the ground around them, differ in their grain from the rest of the page.",
        "The marked characters differ somewhat in their grain, as a few do on some honest pages.",
        "No character stands out by its grain. A careful change can still go unseen.",
    )
    contents = (DOCUMENT, SCREENSHOT)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not self.viewer.native:
            raise CheckpointError(f"{setup.settings['file']} does not see native pixels: train it with --details")

    def finish(self, subject: Subject, answers: list[Prediction]) -> Trace:
        """Only the places that come near the peak are marked, since every page has some odd ones."""
        logits = blur(self.viewer.join(shape_of(subject.picture.pixels), answers).logits, SMOOTHING)
        logits = np.where(subject.overlaid(shape_of(logits)), np.minimum(logits, UNDER_OVERLAY), logits)
        peak = float(logits.max())
        return Trace(peak, grow(logits > min(peak - MARKED_BELOW_PEAK, SURELY_MARKED), MARGIN), sigmoid(logits))


DETECTOR = DetailDetector
