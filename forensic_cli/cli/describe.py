"""A result as the terminal shows it."""

import os
from typing import Any

from rich.text import Text

from forensic_cli.comparison.wording import describe_changes, describe_match, describe_overlap
from forensic_cli.provenance.wording import describe_container, describe_provenance
from forensic_cli.results import DECLARED_AI, REGION_CAVEAT, Finding
from forensic_cli.text import printable, shown_place, shown_score

VERDICT_STYLES = {"forged": "bold red", "inconclusive": "yellow", "no-evidence": "bold"}
SHOWN = 5  # regions, and copies


def describe_record(record: dict[str, Any], in_full: bool) -> Text:
    verdict, evidence = record["verdict"], record["evidence"]
    text = Text.assemble(
        (f"{verdict:12}", VERDICT_STYLES[verdict]), f"  {shown_score(record['score'])}  ", printable(record["path"])
    )
    if not in_full and evidence.get(DECLARED_AI, {}).get("status") == Finding.FOUND:
        text.append("  (the file declares AI)")
    if record["frames"] > 1:
        text.append(f"  (frame {record['frame']} of {record['frames']})")
    if not in_full and record["flags"]:
        text.append(f"  (flags: {printable(', '.join(dict.fromkeys(flag['name'] for flag in record['flags'])))})")
    if record["judged"]:
        details = _findings(record) if in_full else []
    else:
        text.append("  (not judged)")
        details = [evidence["network"]["summary"]]
    if record["damage"]:
        details.insert(0, f"damage: {record['damage']}")
    if record["region"]:
        details.insert(0, f"only {shown_place(record['region'])} was analysed. {REGION_CAVEAT}")
    details += _matches(record, SHOWN if in_full else 1)
    if in_full:
        details += describe_origin(record)
        details += [f"{label}: {fact}" for label, fact in describe_provenance(record["provenance"]).items()]
        details += [f"{view}: {path}" for view, path in record["files"].items() if path]
    for group, values in (record["metadata"] or {}).items():
        details += [f"[{group}] {name}: {value}" for name, value in values.items()]
    return _with_lines(text, details)


def describe_origin(record: dict[str, Any]) -> list[str]:
    lines = [f"flag, {flag['name']}: {flag['summary']}" for flag in record["flags"]]
    return lines + [f"in {each['path']}: {describe_container(each)}" for each in record["containers"] if each["facts"]]


def describe_search(record: dict[str, Any]) -> Text:
    label = ("match   ", "bold yellow") if record["matches"] else ("no match", "bold")
    return _with_lines(Text.assemble(label, "  ", printable(record["path"])), _matches(record, None))


def describe_comparison(record: dict[str, Any]) -> Text:
    label = ("changed  ", "bold red") if record["changed"] else ("unchanged", "bold")
    lines = [f"{record['original']['path']}, {describe_overlap(record['overlap'])}", describe_changes(record)]
    lines += [f"change at {shown_place(region['box'])}" for region in record["regions"][:SHOWN]]
    if record["overlap"]["of_original"] < 0.98:
        xs, ys = zip(*record["overlap"]["in_original"], strict=True)
        lines.append(f"kept of the original: {shown_place([min(xs), min(ys), max(xs), max(ys)])}")
    lines += [f"{view}: {path}" for view, path in record["files"].items() if path]
    return _with_lines(Text.assemble(label, "  ", printable(record["suspect"]["path"])), lines)


def _matches(record: dict[str, Any], most: int | None) -> list[str]:
    def name(match: dict[str, Any]) -> str:
        is_from_here = os.path.abspath(match["path"]) == match.get("location", os.path.abspath(match["path"]))
        return match["path"] if is_from_here else match["location"]

    keys = "matches", "repeats"
    return [f"{key} {name(each)}: {describe_match(each)}" for key in keys for each in record.get(key, [])[:most]]


def _with_lines(text: Text, lines: list[str]) -> Text:
    for line in lines:
        text.append(f"\n  {printable(line)}")
    return text


def _findings(record: dict[str, Any]) -> list[str]:
    def cues(status: Finding) -> list[str]:
        return [name for name, cue in record["evidence"].items() if cue["status"] == status]

    lines = [f"{name}: {record['evidence'][name]['summary']}" for name in cues(Finding.FOUND)]
    lines = lines or [record["evidence"]["network"]["summary"]]
    for status in (Finding.NOT_FOUND, Finding.NOT_APPLICABLE):
        lines += [f"{status.replace('-', ' ')}: {', '.join(cues(status))}"] * bool(cues(status))
    for region in record["regions"][:SHOWN]:
        share = region["area"] / (record["width"] * record["height"])
        finders = " and ".join(region["found_by"])
        lines.append(
            f"region {shown_place(region['box'])}: {share:.1%} of the picture, kind {region['kind']}, by {finders}"
        )
    for copy in record["copies"][:SHOWN]:
        source, target = shown_place(copy["source"]), shown_place(copy["target"])
        lines.append(f"likely copied from {source} to {target}" if copy["directed"] else f"{source} matches {target}")
    if overlays := record["overlays"]:
        places = "; ".join(map(shown_place, overlays[:SHOWN])) + " ..." * (len(overlays) > SHOWN)
        lines.append(f"overlay (a watermark, caption or the like, which is no evidence): {places}")
    return lines + [f"content: {record['content']}"] * bool(record["content"])
