"""What C2PA's manifests declare: the file's own, and those of what it was made from."""

from collections.abc import Iterator
from typing import Any

from forensic_cli.provenance.labels import as_part, use_of
from forensic_cli.provenance.values import as_dict, clean, dicts_in
from forensic_cli.results import AiUse, Declaration

# These leave what a picture shows as it was, whichever kind of model does them.
ENHANCING = {
    f"c2pa.{action}"
    for action in ("enhanced", "resized", "resized.proportional", "converted", "transcoded", "repackaged")
}
BOOKKEEPING = ("c2pa.published", "c2pa.edited.metadata", "c2pa.watermarked")
STARTING = {"c2pa.created", "c2pa.opened"}
FIXED_PHRASES = {"generated with ai", "ai generated image"}  # Microsoft's, from before it gave a source type
METADATA = ("c2pa.metadata", "cawg.metadata", "stds.iptc", "stds.metadata")
# How an ingredient bears on the picture, from most to least.
WHOLE, PART, INPUT = range(3)
ROLES = {"parentOf": WHOLE, "componentOf": PART}

Manifest = dict[str, Any]


def manifest_declarations(store: dict[str, Any], source: str) -> Iterator[Declaration]:
    """A manifest that the file's own does not lead to says nothing about this picture."""
    manifests = as_dict(store.get("manifests"))
    waiting, seen = [(clean(store.get("active_manifest")), WHOLE)], set()
    while waiting:
        label, role = visit = waiting.pop()
        if visit in seen:
            continue
        seen.add(visit)
        manifest = as_dict(manifests.get(label))
        for use, tool in _uses(manifest):
            yield Declaration(_in_role(use, role), source, tool or generator_of(manifest))
        ingredients = dicts_in(manifest.get("ingredients"))
        # ChatGPT wrapped its pictures in a manifest that does nothing, as that one's only component.
        wraps = len(ingredients) == 1 and not manifest.get("assertions")
        for ingredient in ingredients:
            relation = ROLES.get(clean(ingredient.get("relationship")), INPUT)
            its_role = max(role, WHOLE if wraps and relation == PART else relation)
            waiting.append((clean(ingredient.get("active_manifest")), its_role))
            if stated := _stated(ingredient):
                yield Declaration(_in_role(stated, its_role), source)


def generator_of(manifest: Manifest) -> str | None:
    named = (clean(each.get("name")) for each in dicts_in(manifest.get("claim_generator_info")))
    return clean(manifest.get("claim_generator")) or next(named, None) or None


def _in_role(use: AiUse, role: int) -> AiUse:
    """An input, such as a prompt, need have left no pixel in the picture."""
    if role == INPUT and use.decides:
        return AiUse.POSSIBLE
    return as_part(use) if role == PART else use


def _uses(manifest: Manifest) -> Iterator[tuple[AiUse, str]]:
    for assertion in dicts_in(manifest.get("assertions")):
        label, data = clean(assertion.get("label")), as_dict(assertion.get("data"))
        if label.startswith("c2pa.actions"):
            yield from _action_uses(data)
        elif label == "actions":  # Azure's first form: a bare list
            yield from _action_uses({"actions": assertion.get("data")})
        elif label.startswith(METADATA) and (use := _stated(data)):
            yield use, ""


def _action_uses(data: dict[str, Any]) -> Iterator[tuple[AiUse, str]]:
    templates = {clean(template.get("action")): template for template in dicts_in(data.get("templates"))}
    for own in dicts_in(data.get("actions")):
        name = clean(own.get("action"))
        action = templates.get("*", {}) | templates.get(name, {}) | own
        use = _stated(action) or _stated(as_dict(action.get("parameters")))
        if use is None and name == "c2pa.created" and clean(action.get("description")).casefold() in FIXED_PHRASES:
            use = AiUse.GENERATED
        if use is None or name.startswith(BOOKKEEPING):
            continue
        agent = action.get("softwareAgent")
        use = AiUse.ENHANCED if name in ENHANCING else use if name in STARTING else as_part(use)
        yield use, clean(agent) or clean(as_dict(agent).get("name"))


def _stated(values: dict[str, Any]) -> AiUse | None:
    """The source type, under any maker's prefix."""
    stated = (value for key, value in values.items() if key.replace("_", "").lower().endswith("digitalsourcetype"))
    return next(filter(None, map(use_of, stated)), None)
