"""Labels that were made for declaring AI: IPTC's digital source types, China's TC260 label, and Adobe's flags."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from forensic_cli.provenance.notes import Note
from forensic_cli.provenance.values import clean, json_object
from forensic_cli.provenance.xmp import Xmp
from forensic_cli.results import AiUse, Declaration

# `algorithmicMedia` is no AI: it stands for fractals, charts and the like.
SOURCE_TYPES = {
    "trainedalgorithmicmedia": AiUse.GENERATED,
    "compositewithtrainedalgorithmicmedia": AiUse.EDITED,
    "compositedwithtrainedalgorithmicmedia": AiUse.EDITED,  # as C2PA's early guidance spelt it
    "compositesynthetic": AiUse.EDITED,
    "algorithmicallyenhanced": AiUse.ENHANCED,
}
SOURCE_PROPERTIES = ("DigitalSourceType", "DigitalSourceFileType")
# GB 45438-2025: the content is, may be, or is suspected to be generated.
TC260 = {"1": AiUse.GENERATED, "2": AiUse.POSSIBLE, "3": AiUse.POSSIBLE}
ENHANCERS = {
    "EnhanceDenoiseAlreadyApplied": "Adobe Denoise",
    "EnhanceDetailsAlreadyApplied": "Adobe Raw Details",
    "EnhanceSuperResolutionAlreadyApplied": "Adobe Super Resolution",
}


def use_of(source_type: Any) -> AiUse | None:
    """Writers give the whole address, its short form `digsrctype:term`, or the term alone."""
    return SOURCE_TYPES.get(re.split("[/:]", clean(source_type).rstrip("/"))[-1].casefold())


def as_part(use: AiUse) -> AiUse:
    """What a part's use of AI means for the picture that holds it."""
    return AiUse.EDITED if use is AiUse.GENERATED else use


def xmp_declarations(xmp: Xmp) -> Iterator[Declaration]:
    system = next(map(clean, xmp.own.get("AISystemUsed", [])), None)
    uses = [
        use if properties is xmp.own else as_part(use)
        for properties in (xmp.own, xmp.of_parts)
        for name in SOURCE_PROPERTIES
        for use in filter(None, map(use_of, properties.get(name, [])))
    ]
    # A system's name does not say what it did.
    for use in uses or [AiUse.POSSIBLE] * bool(system):
        yield Declaration(use, "XMP", system)
    for name, tool in ENHANCERS.items():
        if "True" in xmp.own.get(name, []):
            yield Declaration(AiUse.ENHANCED, "XMP", tool)


def tc260_declarations(xmp: Xmp, notes: Sequence[Note]) -> Iterator[Declaration]:
    labels = [json_object(note.json.get("AIGC")) or (note.json if note.key == "aigc" else {}) for note in notes]
    # As XMP properties of their own. Alone, `Label` is the colour that a photographer sorts by.
    if "ContentProducer" in xmp.own:
        labels += [{"Label": value} for value in xmp.own.get("Label", [])]
    for label in labels:
        value = label.get("Label")
        if isinstance(value, str | int) and (use := TC260.get(str(value))):
            yield Declaration(use, "TC260 label")
