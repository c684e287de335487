"""What each cue's answer means, for someone who is no expert."""

from typing import NamedTuple


class Sentences(NamedTuple):
    strong: str  # found, and enough for `forged` by itself
    weak: str  # found
    nothing: str


SENTENCES = {
    "network": Sentences(
        "Part of the picture looks pasted in or retouched. About 1 honest photo in 100 looks this suspect.",
        "Part of the picture looks unusual to the network, as it does in some honest photos.",
        "Nothing stands out more than in honest photos. A careful edit can still go unseen.",
    ),
    "copy-move": Sentences(
        "Two parts of the picture match down to their grain, as when one is copied from the other.",
        "Two parts of the picture match closely. One may be a copy, but identical things can match this well too.",
        "No part was found to be a copy of another.",
    ),
    "jpeg-grid": Sentences(
        "In one area, JPEG's block grid is missing or out of line with the rest, as after pasting or painting.",
        "In one area, JPEG's block grid seems to be missing or out of line with the rest.",
        "No area has a JPEG block grid of its own, or lacks the picture's.",
    ),
    "double-jpeg": Sentences(
        "The picture was saved as JPEG twice, but one area only once, as when it is edited in between.",
        "The picture was saved as JPEG twice, and one area shows less of the first save than the rest.",
        "The picture was saved as JPEG more than once, with no area standing out. Saving again is not forgery.",
    ),
    "demosaicing": Sentences(
        "One area lacks the pattern that the camera's sensor left in the rest of the picture.",
        "One area shows less of the camera sensor's pattern than the rest.",
        "No area stands out as lacking the camera sensor's pattern.",
    ),
    "noise": Sentences(
        "The marked area is noisier or smoother than the rest. That is common in honest photos, so it has no vote.",
        "The marked area is noisier or smoother than the rest. That is common in honest photos, so it has no vote.",
        "Noise points to no edit. It varies in honest photos too, so it has no vote.",
    ),
}
