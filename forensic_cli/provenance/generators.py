"""The settings that image generators leave in their files. Each is known by its structure, never by a word in it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from forensic_cli.provenance.comfy import graph_use, workflow_use
from forensic_cli.provenance.notes import CAPTION, Note
from forensic_cli.provenance.values import as_dict, clean, json_object
from forensic_cli.results import AiUse, Declaration

SOURCE = "generator settings"
PROMPTS = {"prompt", "positive_prompt", "negative_prompt", "negativeprompt", "full_prompt", "uc"}
SAMPLING = {"steps", "num_inference_steps", "sampler", "sampler_name", "cfg_scale", "guidance_scale"}
HOSTED = {"model", "width", "height"}  # a service keeps its sampling to itself
MARKS = {  # a key that only this program writes
    "adm_guidance": "Fooocus",
    "ADM Guidance": "Fooocus",
    "use_stable_diffusion_model": "Easy Diffusion",
    "seed_mode": "Draw Things",
    "generation_mode": "InvokeAI",
}
_A1111 = re.compile(r"^Steps: \d+, .*", re.MULTILINE)
_DREAM = re.compile(r'" -s ?\d+ .{0,200}-S ?\d+')
_JOB = re.compile(r"\bJob ID: [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")
_MIDJOURNEY_OPTION = re.compile(r" --(ar|v|niji|style|stylize|s|chaos|c|q|quality|sref|cref|profile|p|raw|no|seed)\b")

Found = tuple[AiUse | None, str | None]  # and the program


def settings_declarations(notes: Sequence[Note]) -> Iterator[Declaration]:
    by_key = {note.key: note.text for note in notes}
    found = [_from_json(note, by_key) if note.json else _from_text(note, by_key) for note in notes]
    found.append(_from_values(by_key, None))  # some give each setting a PNG keyword of its own
    yield from (Declaration(use, SOURCE, tool) for use, tool in found if use)


def _from_json(note: Note, by_key: dict[str, str]) -> Found:
    values = note.json
    # Savers that have one field only wrap the graph.
    if use := graph_use(values) or graph_use(json_object(values.get("prompt"))):
        return use, "ComfyUI"
    if "prompt" not in by_key and (use := workflow_use(values)):
        return use, "ComfyUI"
    if "sui_image_params" in values:
        return _from_values(as_dict(values["sui_image_params"]), "SwarmUI")
    if note.key == "sd-metadata":
        return _from_values(as_dict(values.get("image")), "InvokeAI")
    if note.key == "invokeai_metadata" and "upscale_model" in values:
        return AiUse.ENHANCED, "InvokeAI"
    tool = "NovelAI" if "NovelAI" in (values.get("Software"), by_key.get("software")) else None
    # Outside PNG's chunks, NovelAI wraps them all in one object.
    return _from_values(json_object(values.get("Comment")) or values, "InvokeAI" if "invokeai" in note.key else tool)


def _from_values(values: dict[str, Any], tool: str | None) -> Found:
    """A renderer or a simulation has a seed and steps too, but no prompt."""
    keys = {key.lower().replace(" ", "_") for key in values}
    if not ("seed" in keys and keys & PROMPTS and (keys & SAMPLING or keys >= HOSTED)):
        return None, None
    mode = " ".join(clean(values.get(key)) for key in ("generation_mode", "type", "request_type"))
    redrawn = re.search("img2img|inpaint|outpaint|infill", mode, re.IGNORECASE) or "initimagecreativity" in keys
    tool = tool or next((name for key, name in MARKS.items() if key in values), None)
    return AiUse.EDITED if redrawn else AiUse.GENERATED, tool


def _from_text(note: Note, by_key: dict[str, str]) -> Found:
    text = note.text
    if note.key == CAPTION:  # a caption may quote settings, so only Midjourney's own form counts here
        its_own = _MIDJOURNEY_OPTION.search(text) or {"author", "creation time"} <= by_key.keys()
        return AiUse.GENERATED if its_own and _JOB.search(text[-50:]) else None, "Midjourney"
    if note.key == "dream" and _DREAM.search(text):
        return AiUse.EDITED if " -I " in text.rpartition('"')[2] else AiUse.GENERATED, "InvokeAI"
    for line in _A1111.findall(text):
        if ", Sampler: " in line or (", Seed: " in line and ", CFG scale: " in line):
            return _a1111_use(line), "Fooocus" if ", Version: Fooocus" in line else "A1111 or alike"
    if note.key in ("postprocessing", "extras") and "Postprocess upscale" in text:
        return AiUse.ENHANCED, "A1111 or alike"
    return None, None


def _a1111_use(line: str) -> AiUse:
    if "SD upscale" in line:
        return AiUse.ENHANCED
    # A second pass over its own picture has a denoising strength too.
    from_picture = "Denoising strength: " in line and not re.search("Hires |First pass size", line)
    return AiUse.EDITED if from_picture else AiUse.GENERATED
