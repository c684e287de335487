"""What a declaration does to the verdict, the mask and the outputs."""

import csv
import json
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from helpers import EDITED, GENERATED, SOURCE_TYPE, box, cloned, read, xmp
from skimage import data

from forensic_cli import Analyzer, ForensicError
from forensic_cli.detectors.registry import detector_names, find_detector
from forensic_cli.imaging.operations import encode


def declaring(pixels, source=GENERATED, tool=""):
    packet = xmp(f'ext:DigitalSourceType="{source}" ext:AISystemUsed={quoteattr(tool)}')
    return encode(pixels, "JPEG", quality=95, xmp=packet)


@pytest.fixture(scope="module")
def model(make_model):
    """It finds nothing."""
    return make_model(999, 1000, mask_bias=-50)


@pytest.fixture(scope="module")
def analyzer(model):
    return Analyzer(model)


def test_a_generated_picture_is_forged_and_wholly_marked(analyzer, photo):
    result = analyzer.detect(declaring(photo))
    assert (result.verdict, result.score, result.mask.all(), result.heatmap.min()) == ("forged", 1, True, 255)
    assert [(r.box, r.kind, r.found_by) for r in result.regions] == [((0, 0, 240, 160), "generated", ["declared-ai"])]
    assert [name for name, each in result.evidence.items() if each.status == "found"] == ["declared-ai"]
    assert "the file's own statement" in result.evidence["declared-ai"].summary
    assert analyzer.localize(declaring(photo)).mask.all()


def test_an_edit_that_nothing_locates_marks_all_but_leaves_the_map(analyzer, photo):
    detected, localized = analyzer.detect(declaring(photo, EDITED)), analyzer.localize(declaring(photo, EDITED))
    assert (detected.verdict, detected.mask.all()) == ("forged", True)
    assert (localized.verdict, localized.mask.any()) == ("forged", False)
    assert (detected.heatmap == analyzer.detect(encode(photo, "JPEG", quality=95)).heatmap).all()


def test_an_edit_that_another_detector_locates_is_marked_there():
    scene = data.chelsea()
    forgery, target = cloned(scene, box(scene.shape[:2], 70, 120, 90, 90), (203, 85))
    result = Analyzer(device="cpu").detect(declaring(forgery, EDITED))
    assert (result.score, result.evidence["declared-ai"].status) == (1, "found")
    assert result.mask[target].mean() > 0.8 > 0.2 > result.mask.mean()
    assert "copy-move" in result.regions[0].found_by


def test_enhancement_is_shown_and_decides_nothing(forensic, model, photo):
    content = declaring(photo, SOURCE_TYPE + "algorithmicallyEnhanced")
    (record,) = forensic("detect", "-", "--model", model, "--json", stdin=content).records
    assert (record["verdict"], record["regions"], record["provenance"]["declared_ai"]) == ("no-evidence", [], None)
    assert record["evidence"]["declared-ai"]["status"] == "not-found"
    assert "Declared AI use: XMP: only enhanced" in forensic("detect", "-", "--model", model, stdin=content).out


@pytest.mark.parametrize("side", [1, 100])
@pytest.mark.parametrize("source", [GENERATED, EDITED])
def test_a_tiny_or_flat_picture_is_judged_by_its_declaration(forensic, model, side, source):
    content = declaring(np.zeros((side, side, 3), np.uint8), source)
    options = "--model", model, "--fail-on-forged", "--mask", "m.png", "--report", "r.html"
    outcome = forensic("detect", "-", *options, stdin=content)
    assert (outcome.code, read("m.png").all()) == (3, True)
    assert "own statement" in outcome.out and "not judged" not in outcome.out and "None" not in outcome.out


def test_what_a_cut_file_lacks_is_not_marked(analyzer, photo):
    content = declaring(photo)
    mask = analyzer.detect(content[: len(content) * 3 // 4]).mask
    assert mask[0].all() and not mask[-1].any()


def test_an_array_has_nothing_to_declare(analyzer, photo):
    assert analyzer.detect(photo).evidence["declared-ai"].status == "not-applicable"


def test_no_fit_takes_it_in():
    assert "declared-ai" not in detector_names()
    with pytest.raises(ForensicError, match="always runs"):
        find_detector("declared-ai")


def test_a_benchmark_measures_pixels_only(forensic, model, tmp_path, photo):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.jpg").write_bytes(declaring(photo))
    (tmp_path / "set/a.png").write_bytes(encode(np.full_like(photo, 255), "PNG"))
    (tmp_path / "set/manifest.csv").write_text("image,mask,kind\na.jpg,a.png,inpaint\n")
    assert forensic("benchmark", "set", "--model", model, "--out-dir", "out").code == 0
    rows = [row for table in (tmp_path / "out").glob("*.csv") for row in csv.DictReader(table.read_text().splitlines())]
    assert [row["verdict"] for row in rows if "verdict" in row] == ["no-evidence"]


def test_a_tools_name_stays_text_in_every_output(forensic, model, tmp_path, photo):
    (tmp_path / "a.jpg").write_bytes(declaring(photo, tool="=<img src=x>[red]\x9b2J"))
    said = forensic("detect", "a.jpg", "--model", model, "--output", "scan.jsonl", "--report", "live.html").out
    assert "=<img src=x>[red]\\x9b2J" in said and "\x9b" not in said
    forensic("report", "scan.jsonl", "--csv", "a.csv", "--report", "stored.html")
    for name in ("live.html", "stored.html"):
        page = (tmp_path / name).read_text("utf-8")
        assert "<img src=x>" not in page and "&lt;img src=x&gt;" in page and "decides the verdict" in page
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert (row["declared-ai"], row["ai_use"], row["kind"]) == ("found", "generated", "generated")
    assert row["declared_ai"].startswith("XMP: ")


def test_a_record_from_before_declarations_keeps_its_verdict_and_claims_no_change(forensic, tmp_path):
    stated = {"declared_ai": "XMP: made", "c2pa": {"status": "invalid", "problems": ["signingCredential.expired"]}}
    record = {"schema": 1, "path": "a.jpg", "verdict": "no-evidence", "score": 0, "width": 9, "height": 9}
    (tmp_path / "scan.jsonl").write_text(json.dumps(record | {"provenance": stated}) + "\n")
    assert forensic("report", "scan.jsonl", "--report", "a.html", "--csv", "a.csv").code == 0
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "XMP: made" in page and "no bearing on the verdict" in page and "changed after" not in page
