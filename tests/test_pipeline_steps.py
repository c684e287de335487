"""Single steps between the detectors and the result, on made-up traces."""

import math

import numpy as np
import pytest
from helpers import box

from forensic_cli.detectors.characters import CopiedCharacter
from forensic_cli.detectors.interface import Subject, Trace
from forensic_cli.imaging.loader import Picture
from forensic_cli.models.config import Preprocessing
from forensic_cli.models.device import choose_device, to_input
from forensic_cli.models.prediction import Prediction
from forensic_cli.pipeline.bundle import Bar, Member, Vote, open_kit
from forensic_cli.pipeline.conclusion import conclude
from forensic_cli.pipeline.examination import Examiner
from forensic_cli.pipeline.marking import Marking
from forensic_cli.pipeline.regions import find_regions, suspect_mask
from forensic_cli.pipeline.votes import Reading, cast_votes, fuse, judge

SHAPE = 200, 300
SMALL, LARGE = box(SHAPE, 10, 10, 30, 30), box(SHAPE, 100, 150, 60, 60)
SUBJECT = Subject(Picture(np.zeros((*SHAPE, 3), np.uint8)))


@pytest.fixture(scope="module")
def examiner():
    return Examiner(open_kit(), "cpu")


def network(level, region):
    return Trace(level, logits=np.where(region, level, -6).astype(np.float32))


def test_a_vote_is_a_straight_line_and_odds_add_up():
    member = Member(votes={"photo": Vote(slope=2, cover=-0.5, offset=-3)})
    bundle = open_kit().bundle.model_copy(update={"detectors": {"a": member}})
    assert cast_votes(bundle, "photo", {"a": Reading(4, 2)}) == {"a": 4}
    assert cast_votes(bundle, "document", {"a": Reading(4, 2)}) == {}
    assert fuse({"a": math.log(2), "b": math.log(3)}) == pytest.approx(math.log(5))


def test_a_bar_that_may_not_accuse_keeps_the_score_under_a_half():
    verdict, score = judge(Bar(inconclusive=0, forged=2, may_accuse=False), 5)
    assert (verdict, 0.4 < score < 0.5) == ("inconclusive", True)


def test_a_faint_suspicion_still_has_a_mask():
    assert np.array_equal(suspect_mask(np.where(LARGE, 90, 20).astype(np.uint8)), LARGE)


def test_regions_come_largest_first_with_their_likeliest_kind():
    mask, kinds = SMALL | LARGE, np.dstack([4 * LARGE, 0 * LARGE, 4 * SMALL]).astype(np.float32)
    marking = Marking(np.zeros(SHAPE), [], np.zeros(SHAPE, bool), {"network": mask})
    regions = find_regions(mask, mask * np.uint8(255), kinds, marking)
    assert [(each.box, each.kind) for each in regions] == [
        ((150, 100, 210, 160), "splice"),
        ((10, 10, 40, 40), "inpaint"),
    ]


def test_a_weak_cue_is_found_only_where_it_bears_out_the_mark(examiner):
    def status(region):
        seen = {"network": network(12, LARGE), "noise": Trace(1, region)}
        return conclude(open_kit().bundle, examiner.detectors, SUBJECT, seen, False).evidence["noise"].status

    assert (status(LARGE), status(SMALL)) == ("found", "not-found")


def test_no_copy_is_listed_without_evidence(examiner):
    def concluded(strength):
        twins = CopiedCharacter(strength, np.array([[10, 10, 30, 30], [150, 100, 30, 30]]), SHAPE)
        seen = {"network": network(-6, SMALL), "copy-move": Trace(strength, twins=(twins,))}
        verdict, _, marking, _ = conclude(open_kit().bundle, examiner.detectors, SUBJECT, seen, False)
        return verdict, len(marking.copies)

    assert (concluded(0.01), concluded(20)) == (("no-evidence", 0), ("forged", 1))


def test_the_network_s_strength_joins_both_heads_and_leaves_out_overlays(examiner):
    detector = examiner.detectors["network"]
    answer = Prediction(np.where(LARGE, 8, -6).astype(np.float32), np.zeros((2, 2, 3), np.float32), 2.0)
    assert detector.finish(SUBJECT, [answer]).strength == pytest.approx(5, abs=0.01)
    covered = detector.finish(Subject(SUBJECT.picture, overlay=LARGE), [answer])
    assert (covered.strength < 0, (covered.logits > 0).any()) == (True, False)


def test_a_detector_keeps_to_its_contents(examiner, photo):
    (outcome,) = examiner.examine(Subject(Picture(photo), "screenshot"), ["jpeg-grid"]).values()
    assert outcome.summary == "This check does not apply to a screenshot."


def test_a_network_gets_normalised_levels():
    preprocessing = Preprocessing(mean=(0.2, 0.4, 0.6), std=(0.5, 0.25, 0.1))
    given = to_input(np.full((1, 2, 3, 3), 255, np.uint8), preprocessing, choose_device("cpu"))
    assert given[0, :, 1, 2].tolist() == pytest.approx([1.6, 2.4, 4])
