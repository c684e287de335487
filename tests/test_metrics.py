import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from forensic_cli.evaluation.answers import uncalibrated_answer
from forensic_cli.evaluation.format_leak import format_warning
from forensic_cli.evaluation.metrics import roc_curve, wilson_interval
from forensic_cli.evaluation.scoring import Row, score_image
from forensic_cli.evaluation.summary import summarise
from forensic_cli.results import Verdict


def reference_pixel_metrics(truth, heatmap):
    truth, marked = truth.ravel(), heatmap.ravel() / 255 >= 0.5
    return {
        "pixel_f1": reference.f1_score(truth, marked),
        "pixel_iou": reference.jaccard_score(truth, marked),
        "pixel_auc": reference.roc_auc_score(truth, heatmap.ravel()),
        "precision": reference.precision_score(truth, marked, zero_division=0),
        "recall": reference.recall_score(truth, marked),
        "mask_f1": reference.f1_score(truth, marked),
    }


def reference_figures(cases):
    forged, scores = [kind != "authentic" for kind, *_ in cases], np.array([score for *_, score in cases])
    per_image = [reference_pixel_metrics(truth, heatmap) for _, truth, heatmap, _ in cases if truth.any()]
    return {name: np.mean([figures[name] for figures in per_image]) for name in per_image[0]} | {
        "image_auc": reference.roc_auc_score(forged, scores),
        "image_accuracy": reference.accuracy_score(forged, scores >= 0.5),
        "image_f1": reference.f1_score(forged, scores >= 0.5),
        "false_alarm_rate": 1 - reference.recall_score(forged, scores >= 0.5, pos_label=False),
        "detection_rate": reference.recall_score(forged, scores >= 0.5),
    }


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), lowest=st.integers(0, 255), spread=st.integers(1, 256))
def test_pixel_metrics_match_scikit_learn(seed, lowest, spread):
    rng = np.random.default_rng(seed)
    truth = rng.random((9, 13)) < rng.random()
    truth[0, :2] = True, False
    heatmap = rng.integers(lowest, min(256, lowest + spread), truth.shape, dtype=np.uint8)
    row = score_image("a", "splice", truth, uncalibrated_answer(heatmap, 0.5), [])
    expected = reference_pixel_metrics(truth, heatmap)
    assert {name: getattr(row, name) for name in expected} == pytest.approx(expected)


def test_dataset_figures_and_baselines_match_scikit_learn():
    rng = np.random.default_rng(0)
    cases = []
    for kind in ["splice", "inpaint", "authentic"] * 8:
        truth = rng.random((8, 8)) < (0 if kind == "authentic" else rng.uniform(0.2, 0.7))
        heatmap = (truth * 50 + rng.integers(200, size=(8, 8))).astype(np.uint8)
        cases.append((kind, truth, heatmap, round(rng.uniform(0, 0.8) + 0.2 * truth.any(), 1)))
    rows = [score_image("a", kind, truth, uncalibrated_answer(*answer), []) for kind, truth, *answer in cases]
    summary = summarise(rows, 0)
    trivial = [(kind, truth, np.full((8, 8), 255), 1.0) for kind, truth, *_ in cases]
    splices = [case for case in cases if case[0] != "inpaint"]
    for ours, those in ((summary, cases), (summary["baselines"], trivial), (summary["by_kind"]["splice"], splices)):
        expected = reference_figures(those)
        assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_the_roc_curve_matches_scikit_learn():
    rng = np.random.default_rng(0)
    scores, truth = rng.random(50).round(1), rng.random(50) < 0.4
    np.testing.assert_allclose(
        roc_curve(scores, truth), reference.roc_curve(truth, scores, drop_intermediate=False)[:2]
    )


def test_the_interval_of_a_mean_is_two_standard_errors():
    values = np.random.default_rng(0).random(400)
    summary = summarise([Row("a", "splice", 1, "forged", "", pixel_f1=value) for value in values], 0)
    margin = 1.96 * values.std() / 20
    assert summary["intervals"]["pixel_f1"] == pytest.approx(values.mean() + np.array([-margin, margin]), abs=0.004)


def test_undefined_figures_are_none():
    summary = summarise([Row("a", "authentic", 0.9, "forged", ""), Row("b", "authentic", 0.2, "inconclusive", "")], 0)
    assert summary["false_alarm_rate"] == 0.5
    assert {summary[name] for name in ("pixel_f1", "image_auc", "image_f1", "detection_rate")} == {None}


@pytest.mark.parametrize(
    ("forged", "authentic", "warns"),
    [
        (["TIFF"] * 6 + ["JPEG a"] * 4, ["JPEG a"] * 10, True),
        (["JPEG a"] * 10, ["JPEG b"] * 10, True),
        (["JPEG a", "PNG"] * 5, ["JPEG a", "PNG"] * 15, False),
        ([f"JPEG f{n}" for n in range(10)], [f"JPEG a{n}" for n in range(10)], False),
        (["PNG"] * 10, [], False),
    ],
)
def test_the_format_warning(forged, authentic, warns):
    assert bool(format_warning(forged + authentic, [True] * len(forged) + [False] * len(authentic))) == warns


def test_a_rate_of_none_in_twelve_has_a_wide_interval():
    rows = [Row(str(number), "authentic", 0.0, Verdict.NO_EVIDENCE, "") for number in range(12)]
    assert summarise(rows, 0)["intervals"]["false_alarm_rate"] == pytest.approx([0, 0.2425], abs=1e-4)
    assert wilson_interval(np.arange(100) < 30) == pytest.approx([0.2189, 0.3958], abs=1e-4)


def test_a_steady_lead_shows_in_the_paired_interval_and_for_each_content():
    def rows(lead):
        values = np.random.default_rng(0).uniform(0, 0.9, 40) + lead
        contents = ["photo"] * 30 + ["document"] * 10
        return [
            Row("", "splice", 1.0, Verdict.FORGED, "", f1, content=c) for f1, c in zip(values, contents, strict=True)
        ]

    first, second = summarise(rows(0), 0), summarise(rows(0.02), 0, rows(0))
    assert second["intervals"]["pixel_f1"][0] < first["pixel_f1"]
    assert second["differences"]["intervals"]["pixel_f1"] == pytest.approx([0.02, 0.02])
    documents = second["by_content"]["document"]
    assert (documents["forged"], documents["differences"]["pixel_f1"]) == (10, pytest.approx(0.02))
