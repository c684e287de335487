"""`forensic report`"""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import box, located, save

from forensic_cli.files import sha256_of

# As 0.1.0 and 0.2.0 wrote them, which differ only in the version.
STORED = """\
{"schema": 1, "path": "a.png", "sha256": "HASH", "width": 240, "height": 160, "frame": 1, "frames": 1, \
"verdict": "forged", "score": 0.9312, \
"regions": [{"box": [10, 20, 50, 60], "area": 1600, "score": 0.8, "kind": "copy-move"}], \
"copies": [{"source": [100, 20, 140, 60], "target": [10, 20, 50, 60], "directed": true}], \
"evidence": {"network": {"status": "not-found", "summary": "The network saw nothing.", "error": null}, \
"copy-move": {"status": "found", "summary": "One area repeats another.", "error": null}, \
"noise": {"status": "not-applicable", "summary": "This check failed.", "error": "out of memory"}}, \
"provenance": {"camera": "Canon EOS", "taken": "2020-01-02 03:04:05", "modified": null, "software": ["GIMP"], \
"declared_ai": null, "thumbnail": "none", \
"c2pa": {"status": "none", "signer": null, "generator": null, "problems": []}, \
"gps": [48.858056, 2.294444], "metadata_damaged": false}, \
"files": {"mask": "m.png", "heatmap": null, "overlay": null}, "model": {"name": "cue-net", "sha256": "abc123"}, \
"tool": {"version": "VERSION", "command": "detect", "mark_source": false}, "error": null}
{"schema": 1, "path": "caf\\udce9.jpg", "sha256": null, "width": null, "height": null, "frame": null, "frames": null, \
"verdict": null, "score": null, "regions": [], "copies": [], "evidence": {}, "provenance": null, \
"files": {"mask": null, "heatmap": null, "overlay": null}, "model": {"name": "cue-net", "sha256": "abc123"}, \
"tool": {"version": "VERSION", "command": "detect", "mark_source": false}, "error": "the file is empty"}
"""
BOTH = "report", "s.jsonl", "--report", "r.html", "--csv", "r.csv"


@pytest.fixture
def stored(tmp_path, photo):
    text = STORED.replace("HASH", sha256_of(save(tmp_path / "a.png", photo)))
    (tmp_path / "s.jsonl").write_text(text)
    return text


def page():
    return Path("r.html").read_text()


def rows():
    return list(csv.DictReader(Path("r.csv").read_text().splitlines()))


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_earlier_releases_scan_opens_whole(forensic, stored, version):
    Path("s.jsonl").write_text(stored.replace("VERSION", version))
    assert forensic(*BOTH).code == 0
    facts = f"forensic {version}", "abc123", "One area repeats", "out of memory", "Canon EOS", "GIMP", "file is empty"
    assert [fact for fact in (*facts, 'alt="The picture"', 'class="arrow"') if fact not in page()] == []
    forged, broken = rows()
    assert [forged[key] for key in ("score", "kind", "copy-move", "noise")] == [
        "0.9312",
        "copy-move",
        "found",
        "failed",
    ]
    assert (broken["path"], broken["error"]) == ("caf\\udce9.jpg", "the file is empty")
    assert "48.858" not in page() + Path("r.csv").read_text()
    assert forensic(*BOTH, "--gps").code == 0
    assert ("48.858" in page(), rows()[0]["latitude"]) == (True, "48.858056")


def test_absent_and_unknown_keys(forensic, stored):
    least = {"schema": 1, "path": "b", "verdict": "no-evidence", "score": 0, "width": 9, "height": 9}
    newer = least | {
        "path": "c",
        "content": "graphic",
        "judged": False,
        "bundle": {"name": "mine", "sha256": "def456"},
        "provenance": {"surprise": 1},
        "evidence": {
            "=shadows": {"status": "found", "title": "<b>Shadows", "vote": 1.5},
            "score": {"status": "not-found"},
        },
    }
    Path("s.jsonl").write_text(stored + "".join(json.dumps(record) + "\n" for record in (least, newer)))
    assert [forensic(*BOTH).code for _ in range(2)] == [0, 0]
    assert [fact for fact in ("&lt;b&gt;Shadows", "not judged", "graphic", "def456") if fact not in page()] == []
    expected = {"'=shadows": "found", "score": "0.0", "score (evidence)": "not-found", "judged": "False", "network": ""}
    assert {key: rows()[3][key] for key in expected} == expected


def test_only_the_analysed_file_and_its_own_mask_are_shown(forensic, stored, photo):
    def outline():
        forensic(*BOTH)
        return re.findall(r'class="mark" d="(.*?)"', page())[-1:]

    boxed = ["M10,20H50V60H10Z"]
    assert outline() == boxed
    save(Path("m.png"), box((160, 240), 20, 10, 40, 40))
    assert outline() not in ([], boxed)
    save(Path("m.png"), box((160, 240), 0, 0, 90, 90))
    assert outline() == boxed
    save(Path("a.png"), photo[::-1])
    assert (outline(), "One area repeats" in page()) == ([], True)


def test_it_gives_the_table_that_the_scan_gave(forensic, model, tmp_path, photo):
    save(tmp_path / "in/b.jpg", photo, exif=located())
    Path("in/a.jpg").touch()
    forensic("detect", "in", "--output", "s.jsonl", "--csv", "live.csv", "--gps", "--model", model)
    forensic(*BOTH, "--gps", "--workers", 1)
    assert Path("r.csv").read_bytes() == Path("live.csv").read_bytes()
    assert page().count('alt="The picture"') == 1


def test_a_killed_scan_gives_each_files_last_whole_record(forensic, stored):
    Path("s.jsonl").write_text(stored + stored.replace("0.9312", "0.75")[:-100])
    forensic(*BOTH)
    assert [row["score"] for row in rows()] == ["", "0.75"]


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"schema": 1', '"schema": 2', "schema 2"),
        ('"width": 240', '"width": 0', "width"),
        ("0.9312", "NaN", "score"),
        ("[10, 20, 50, 60]", '["<b>"]', "regions.0.box"),
        ("\n", "\r", "one JSON object a line"),
    ],
)
def test_a_damaged_record_is_named(forensic, stored, old, new, why):
    Path("s.jsonl").write_text(stored.replace(old, new))
    outcome = forensic(*BOTH)
    assert (outcome.code, "line 1" in outcome.err, why in outcome.err, Path("r.csv").exists()) == (2, True, True, False)


def test_it_replaces_nothing_else(forensic, stored):
    Path("r.csv").write_text("budget")
    assert (forensic(*BOTH).code, Path("r.csv").read_text()) == (2, "budget")
    assert forensic(*BOTH, "--overwrite").code == 0
    assert [forensic(*BOTH, "--overwrite", "--csv", name).code for name in ("s.jsonl", "a.png")] == [2, 2]


def test_it_needs_no_torch(stored, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "forensic_cli", "report", "s.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert 'alt="The picture"' in (tmp_path / "s.html").read_text()
