"""Bundles: what they hold, how they are fitted, and how a detector from elsewhere joins one."""

import hashlib
import json
import shutil

import numpy as np
import pytest
from helpers import box, read, save

from forensic_cli import Analyzer
from forensic_cli.detectors.interface import Subject, Trace
from forensic_cli.imaging.loader import Picture
from forensic_cli.kinds import CONTENTS
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.tensor_file import read_tensor_file, write_tensor_file
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.pipeline.examination import Examiner, Memory
from forensic_cli.pipeline.fitting.fit import fit_bundle, fused_votes
from forensic_cli.pipeline.fitting.looking import Observation
from forensic_cli.pipeline.votes import Reading, cast_votes, fuse, judge, sketch_traces, take_readings

PLUGIN = """
from forensic_cli.detectors.interface import Detector, Sentences, Trace

class Magenta(Detector):
    name, title = "magenta", "Magenta paint"
    sentences = Sentences("Much is magenta.", "Some is magenta.", "Nothing is magenta.")

    def prepare(self, subject):
        return [subject.picture.pixels]

    def run(self, views):
        return [(view == (255, 0, 255)).all(2) for view in views]

    def finish(self, subject, answers):
        (painted,) = answers
        return Trace(100 * painted.mean(), painted, painted.astype("f4")) if painted.mean() > 0.003 else Trace()
"""


def observations(rng, count, noisy_grid=0.002):
    """The network sees half of the forgeries and `double-jpeg` a fifth. `demosaicing` fires at random."""
    for content in ("photo", "document"):
        for forged in rng.random(count) < 0.3:
            lift = 5 * (forged and content == "photo" and rng.random() < 0.5) + 3 * (content == "document")
            readings = {"network": Reading(rng.normal(lift), 0)}
            if rng.random() < (0.2 if forged else noisy_grid):
                readings["double-jpeg"] = Reading(rng.exponential(3 if forged else 0.3), 0)
            if rng.random() < 0.05:
                readings["demosaicing"] = Reading(rng.exponential(1), 0)
            yield Observation("forged" if forged else "original", content, readings)


def fitted(count=4000, rate=0.01):
    return fit_bundle(open_kit().bundle, list(observations(np.random.default_rng(0), count)), "test", rate)


@pytest.mark.parametrize("rate", [0.002, 0.01])
def test_the_chosen_rate_holds_on_new_pictures_of_each_content(rate):
    bundle, accused = fitted(rate=rate), {}
    for each in observations(np.random.default_rng(1), 20_000):
        verdict = judge(bundle.bars[each.content], fused_votes(bundle, each))[0]
        accused.setdefault((each.content, each.forged), []).append(verdict == "forged")
    assert np.mean(accused["photo", False]) < 1.7 * rate > np.mean(accused["document", False])
    assert np.mean(accused["photo", True]) > 0.5
    assert np.mean(accused["document", True]) > 0.15


def test_only_detectors_that_help_get_a_vote():
    votes = {name: set(member.votes) for name, member in fitted().detectors.items()}
    assert (votes["network"], votes["double-jpeg"]) == ({"photo"}, {"photo", "document"})
    assert votes["demosaicing"] == votes["jpeg-grid"] == votes["noise"] == set()


def test_a_vote_is_the_log_of_the_likelihood_ratio():
    # 0.2 of forgeries, with strengths of mean 3, against 0.002 of honest pictures, with mean 0.3.
    bundle = fitted(20_000)
    for strength in (0.3, 1):
        vote = cast_votes(bundle, "photo", {"double-jpeg": Reading(strength, 0)})["double-jpeg"]
        assert vote == pytest.approx(np.log(10) + 3 * strength, abs=1)


def test_a_trace_counts_for_less_where_it_looks_like_an_overlay():
    rng, seen = np.random.default_rng(0), []
    for each in observations(rng, 6000, noisy_grid=0.03):
        if "double-jpeg" in each.readings:
            each.readings["double-jpeg"] = Reading(rng.exponential(3), rng.uniform(0, 1.2) + 1.5 * (not each.forged))
        seen.append(each)
    bundle = fit_bundle(open_kit().bundle, seen, "test", 0.01)
    suspicion, corner = np.full((96, 96), -6, np.float32), box((96, 96), 0, 0, 30, 30)
    suspicion[corner] = -1.5  # too faint to be reported
    subject = Subject(Picture(np.zeros((96, 96, 3), np.uint8)), overlay_logits=suspicion)

    def verdict(region):
        readings = take_readings(subject, sketch_traces({"double-jpeg": Trace(2, region)}))
        return judge(bundle.bars["photo"], fuse(cast_votes(bundle, "photo", readings)))[0]

    assert verdict(corner[::-1]) == "forged" != verdict(corner)


def test_a_content_with_too_few_pictures_accuses_nobody():
    bars = fitted().bars
    assert [content for content in CONTENTS if bars[content].may_accuse] == ["photo", "document"]
    assert judge(bars["graphic"], 50)[0] == "inconclusive"


def test_a_detector_from_another_package_joins_by_a_refit(forensic, tmp_path, monkeypatch, photos, model, photo):
    site = tmp_path / "site"
    (site / "magenta-1.dist-info").mkdir(parents=True)
    (site / "magenta.py").write_text(PLUGIN)
    (site / "magenta-1.dist-info/METADATA").write_text("Name: magenta\nVersion: 1\n")
    (site / "magenta-1.dist-info/entry_points.txt").write_text("[forensic.detectors]\nmagenta = magenta:Magenta\n")
    monkeypatch.syspath_prepend(site)

    def painted(pixels, place, height):
        mask = box(pixels.shape[:2], place, place, height, 50)
        return np.where(mask[..., None], np.uint8([255, 0, 255]), pixels), mask

    rows = ["image,mask"]
    for number, path in enumerate(sorted(photos.iterdir()) * 4):
        pixels, mask = painted(read(path), 5 * number, 6 + 2 * number)
        save(tmp_path / f"set/{number}.png", pixels), save(tmp_path / f"set/{number}-mask.png", mask)
        rows.append(f"{number}.png,{number}-mask.png")
    (tmp_path / "set/manifest.csv").write_text("\n".join(rows))
    command = "fit", "set", "--photos", photos, "--model", model, "--detector", "magenta", "--out", "new/my.json"
    assert forensic(*command, "--false-alarm-rate", 0.2, "--workers", 2).code == 0

    pixels, mask = painted(photo, 60, 40)
    outcome = forensic(
        "detect",
        save(tmp_path / "a.png", pixels),
        "--model",
        "new/my.json",
        "--json",
        "--mask",
        "m.png",
        "--report",
        "r.html",
    )
    (record,) = outcome.records
    assert (record["verdict"], list(record["evidence"])) == ("forged", ["network", "magenta", "declared-ai"])
    assert record["evidence"]["magenta"]["summary"] == "Much is magenta."
    assert record["regions"][0]["found_by"] == ["magenta"]
    assert (read("m.png") > 0)[mask].mean() > 0.9
    assert record["bundle"] == {
        "name": "my",
        "sha256": hashlib.sha256((tmp_path / "new/my.json").read_bytes()).hexdigest(),
    }
    assert "Magenta paint" in (tmp_path / "r.html").read_text()
    assert Analyzer("new/my.json").detect(photo).evidence["magenta"].status == "not-found"


def test_a_cached_fit_looks_at_nothing_twice(forensic, tmp_path, monkeypatch, photos, model):
    monkeypatch.setattr("forensic_cli.parallel.pool.WORKERS_FROM", 1000)
    command = "fit", "--photos", photos, "--model", model, "--detector", "noise", "--cache", "cache", "--out", "a.json"
    assert forensic(*command).code == 0
    first, asked, examine = (tmp_path / "a.json").read_bytes(), set(), Examiner.examine
    monkeypatch.setattr(
        Examiner, "examine", lambda self, subject, only: asked.update(only) or examine(self, subject, only)
    )
    assert forensic(*command).code == 0
    assert (asked, (tmp_path / "a.json").read_bytes()) == (set(), first)
    assert forensic(*command, "--detector", "double-jpeg").code == 0
    assert asked == {"double-jpeg"}


def test_fit_replaces_only_a_bundle(forensic, tmp_path, photos):
    (tmp_path / "notes.json").write_text('{"mine": 1}')
    assert forensic("fit", "--photos", photos, "--out", "notes.json").code == 2
    assert (tmp_path / "notes.json").read_text() == '{"mine": 1}'
    assert (
        "no detector nonsense" in forensic("fit", "--photos", photos, "--out", "a.json", "--detector", "nonsense").err
    )


def changed_bundle(path, change):
    values = json.loads(open_kit().file.read_bytes())
    change(values)
    path.write_text(json.dumps(values))
    return path


def test_a_scan_does_not_resume_with_other_numbers(forensic, tmp_path, photo):
    scan = "detect", save(tmp_path / "a.png", photo), "--output", "s.jsonl", "--resume", "--model"
    assert forensic(*scan, "cue-net").code == 0
    assert "1 kept" in forensic(*scan, changed_bundle(tmp_path / "same.json", lambda values: None)).err
    other = changed_bundle(
        tmp_path / "b.json", lambda values: values["detectors"]["copy-move"]["votes"]["photo"].update(offset=0)
    )
    outcome = forensic(*scan, other)
    assert (outcome.code, "another bundle" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda values: values["scout"].update(sha256="0"), "has changed since"),
        (lambda values: values["scout"].update(file="gone.safetensors"), "missing"),
        (lambda values: values["bars"].pop("graphic"), "bars"),
        (lambda values: values["detectors"].pop("network"), "detectors"),
        (lambda values: values["detectors"].update({"os": {}}), "no detector os"),
        (lambda values: values.update(forensic_bundle=2), "not a bundle that this release reads"),
    ],
)
def test_a_broken_bundle_is_named(forensic, tmp_path, photo, change, message):
    outcome = forensic(
        "detect", save(tmp_path / "a.png", photo), "--model", changed_bundle(tmp_path / "b.json", change)
    )
    assert outcome.code
    assert message in outcome.err


def test_a_checkpoint_from_an_earlier_release_votes_on_its_own_scale(forensic, tmp_path, model, photo):
    header, tensors = read_tensor_file(model, "forensic_checkpoint")
    header["calibration"] = {
        "network": {"inconclusive": 30.0, "forged": 50.0},
        "fused": {"inconclusive": -99.0, "forged": -98.0},  # on the votes of its time, which must not be used
        "photos": 500,
        "pictures": 2000,
    }
    write_tensor_file(tmp_path / "my.safetensors", "forensic_checkpoint", header, tensors)
    assert load_checkpoint(tmp_path / "my.safetensors").description.calibration.fused.forged == -98
    (record,) = forensic("detect", save(tmp_path / "a.png", photo), "--model", "my.safetensors", "--json").records
    assert (record["verdict"], record["model"]["name"]) == ("no-evidence", "my")
    shipped, own = open_kit().bundle, open_kit("my.safetensors").bundle
    for level, usual in ((30, shipped.network_scale.inconclusive), (50, shipped.network_scale.forged)):
        votes = [cast_votes(b, "photo", {"network": Reading(s, 0)}) for b, s in ((own, level), (shipped, usual))]
        assert votes[0] == pytest.approx(votes[1])
    assert cast_votes(own, "screenshot", {"network": Reading(99, 0)}) == {}


def test_shipped_weights_bring_their_bundle_under_any_name(tmp_path):
    shutil.copy(open_kit().files[1], tmp_path / "copy.safetensors")
    assert open_kit(tmp_path / "copy.safetensors").identity == open_kit().identity


def test_bundles_share_what_they_have_in_common(model, photo):
    memory, picture = Memory(), Picture(photo)
    shipped, own = (Examiner(open_kit(each), "cpu") for each in ("cue-net", model))
    first, second = (examiner.look(picture, memory)[1] for examiner in (shipped, own))
    assert [name for name in first if first[name] is not second[name]] == ["network"]
    assert own.look(Picture(photo), memory)[1]["copy-move"] is not second["copy-move"]
