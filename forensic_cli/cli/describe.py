"""A result as the terminal shows it."""

from typing import Any

from rich.text import Text

from forensic_cli.provenance.wording import describe_provenance
from forensic_cli.results import DECLARED_AI, Finding
from forensic_cli.text import printable, shown_score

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
    if record["judged"]:
        details = _findings(record) if in_full else []
    else:
        text.append("  (not judged)")
        details = [evidence["network"]["summary"]]
    if record["damage"]:
        details.insert(0, f"damage: {record['damage']}")
    if in_full:
        details += [f"{label}: {fact}" for label, fact in describe_provenance(record["provenance"]).items()]
        details += [f"{view}: {path}" for view, path in record["files"].items() if path]
    for line in details:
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
        lines.append(f"region {_place(region['box'])}: {share:.1%} of the picture, kind {region['kind']}, by {finders}")
    for copy in record["copies"][:SHOWN]:
        source, target = _place(copy["source"]), _place(copy["target"])
        lines.append(f"likely copied from {source} to {target}" if copy["directed"] else f"{source} matches {target}")
    if overlays := record["overlays"]:
        places = "; ".join(map(_place, overlays[:SHOWN])) + " ..." * (len(overlays) > SHOWN)
        lines.append(f"overlay (a watermark, caption or the like, which is no evidence): {places}")
    return lines + [f"content: {record['content']}"] * bool(record["content"])


def _place(box: list[int]) -> str:
    return "x {0}-{2}, y {1}-{3}".format(*box)
