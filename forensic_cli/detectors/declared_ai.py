"""A file's own statement that generative AI made or edited it.

It reads no pixel and has no fitted number, so it is no member of a bundle: it follows every bundle's verdict, and
overrules it.
"""

from dataclasses import replace

import numpy as np

from forensic_cli.kinds import GENERATED
from forensic_cli.results import DECLARED_AI, AiUse, Evidence, Finding, Region, Result, Verdict

TITLE = "Declared AI"
NO_FILE = "Pixels without their file have no metadata to read."
NOTHING = "The file does not declare generative AI. That clears nothing, since metadata is easily lost or removed."
SENTENCES = {
    AiUse.GENERATED: "The file declares that generative AI made the picture.",
    AiUse.EDITED: "The file declares that generative AI edited the picture or made a part of it.",
    AiUse.POSSIBLE: "The file says only that AI may have had a part in it. That does not decide the verdict.",
    AiUse.ENHANCED: "The file declares only enhancement, such as denoising or upscaling. That is no forgery.",
}
OWN_WORD = "This is the file's own statement, not a finding in its pixels."
LOCATED = "It does not say where: the marks are those of the other checks."
UNLOCATED = "No check shows where, so the verdict covers the whole picture."


def with_declaration(result: Result, from_file: bool, follow_verdict: bool) -> Result:
    """`result` is from the pixels alone. Without `follow_verdict`, the mask stays the heatmap at 0.5."""

    def noted(status: Finding, *sentences: str) -> Result:
        evidence = Evidence(status, " ".join(sentences), title=TITLE)
        return replace(result, evidence=result.evidence | {DECLARED_AI: evidence})

    if not result.provenance.declarations:
        return noted(Finding.NOT_FOUND, NOTHING) if from_file else noted(Finding.NOT_APPLICABLE, NO_FILE)
    strongest = result.provenance.declarations[0]
    sentence = f"{SENTENCES[strongest.use]} Source: {', '.join(filter(None, [strongest.source, strongest.tool]))}."
    if not strongest.use.decides:
        return noted(Finding.NOT_FOUND, sentence)
    if strongest.use is AiUse.GENERATED:
        heatmap = np.full_like(result.heatmap, 255)
        found = _wholly_marked(replace(noted(Finding.FOUND, sentence, OWN_WORD), heatmap=heatmap))
    elif result.verdict is not Verdict.NO_EVIDENCE:
        found = noted(Finding.FOUND, sentence, OWN_WORD, LOCATED)
    else:  # the heatmap is kept, as the best guess of where
        found = noted(Finding.FOUND, sentence, OWN_WORD, UNLOCATED)
        found = _wholly_marked(found) if follow_verdict else found
    return replace(found, verdict=Verdict.FORGED, score=1.0, judged=True)


def _wholly_marked(result: Result) -> Result:
    score = round(float(result.heatmap.mean()) / 255, 4)
    whole = Region((0, 0, result.width, result.height), result.mask.size, score, GENERATED, [DECLARED_AI])
    return replace(result, mask=np.ones_like(result.mask), regions=[whole])
