"""ComfyUI's graphs. It saves one with every picture, also with a photo that it only cropped or enlarged."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from forensic_cli.provenance.values import as_dict, clean, dicts_in
from forensic_cli.results import AiUse

_SAMPLER = re.compile("KSampler|SamplerCustom")
_ENHANCER = re.compile("upscal|supir|seedvr|restor", re.IGNORECASE)
_DESCRIBER = re.compile("llm|vlm|caption|chat|ollama|florence|segment|depth|marigold", re.IGNORECASE)
_LOADER = re.compile("load.?image|image.?load", re.IGNORECASE)
_SAVER = re.compile("save", re.IGNORECASE)
_PIXELS = re.compile("image|pixels|latent|samples|destination|source", re.IGNORECASE)


def graph_use(graph: dict[str, Any]) -> AiUse | None:
    """From the graph that was run: nodes by their number, each with a `class_type` and `inputs`."""
    kinds = {key: kind for key, node in graph.items() if (kind := clean(as_dict(node).get("class_type")))}
    inputs = {key: as_dict(graph[key].get("inputs")) for key in kinds}
    feeds, feeds_pixels = defaultdict(list), defaultdict(list)
    for key, own in inputs.items():
        for name, link in own.items():
            if isinstance(link, list) and len(link) == 2 and isinstance(link[0], str | int):
                feeds[str(link[0])].append(key)
                if _PIXELS.search(name):
                    feeds_pixels[str(link[0])].append(key)

    def named(pattern: re.Pattern[str]) -> set[str]:
        return {key for key, kind in kinds.items() if pattern.search(kind)}

    generators = {key for key, kind in kinds.items() if _generates(kind, inputs[key])}
    drawn, loaded = _downstream(generators, feeds), _downstream(named(_LOADER), feeds_pixels)
    saved = {key for key in named(_SAVER) if any(map(_PIXELS.search, inputs[key]))} or generators
    if not saved & drawn:
        return AiUse.ENHANCED if saved & _downstream(named(_ENHANCER), feeds) else None
    if (saved - drawn) & loaded:  # it saves undrawn pictures too, and does not say which this is
        return AiUse.POSSIBLE
    return AiUse.EDITED if saved & loaded else AiUse.GENERATED


def workflow_use(workflow: dict[str, Any]) -> AiUse | None:
    """The editor's layout alone is also put into screenshots of it, and holds nodes that were never run."""
    kinds = (clean(node.get("type")) for node in dicts_in(workflow.get("nodes")))
    return AiUse.POSSIBLE if any(map(_SAMPLER.search, kinds)) else None


def _generates(kind: str, inputs: dict[str, Any]) -> bool:
    """Add-ons and hosted models have names of their own, but take a seed, and steps or a prompt."""
    if _SAMPLER.search(kind):
        return True
    seeded = inputs.keys() & {"seed", "noise_seed"} and inputs.keys() & {"steps", "prompt"}
    return bool(seeded) and not _ENHANCER.search(kind) and not _DESCRIBER.search(kind)


def _downstream(starts: Iterable[str], feeds: dict[str, list[str]]) -> set[str]:
    waiting = list(starts)
    reached = set(waiting)
    while waiting:
        new = set(feeds.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached
