"""A new bundle, from the one that it starts from and from pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forensic_cli.detectors.interface import NETWORK, Setup
from forensic_cli.detectors.registry import find_detector
from forensic_cli.errors import DatasetError
from forensic_cli.kinds import CONTENTS, PHOTO
from forensic_cli.models.shipped import WeightsFile
from forensic_cli.pipeline.bundle import Bar, Bundle, Kit, Member
from forensic_cli.pipeline.fitting import numbers
from forensic_cli.pipeline.fitting.looking import Lessons, Observation
from forensic_cli.pipeline.votes import cast_votes, fuse


def assemble(base: Kit, names: Sequence[str], network: Path | None, scout: Path | None, folder: Path) -> Kit:
    """The detectors of `names`, with the base's settings, for a bundle in `folder`."""
    network_file, scout_file = (
        WeightsFile.of(given or kept.locate(base.folder), folder)
        for given, kept in ((network, base.network), (scout, base.bundle.scout))
    )
    members = {name: base.bundle.detectors.get(name, Member()) for name in dict.fromkeys([NETWORK, *names])}
    members[NETWORK] = Member(settings=network_file.model_dump())
    for name in members:
        find_detector(name)
    return replace(
        base, bundle=base.bundle.model_copy(update={"detectors": members, "scout": scout_file}), folder=folder
    )


def taught(kit: Kit, lessons: Lessons) -> Kit:
    members = dict(kit.bundle.detectors)
    for name, own in lessons.items():
        if own:
            detector = find_detector(name)(Setup(members[name].settings, kit.folder))
            members[name] = Member(settings=dict(detector.learn(own)))
    return replace(kit, bundle=kit.bundle.model_copy(update={"detectors": members}))


def fit_bundle(start: Bundle, observations: Sequence[Observation], name: str, rate: float) -> Bundle:
    honest_photos = [each.readings for each in observations if not each.forged and each.content == PHOTO]
    if not honest_photos or not any(each.forged for each in observations):
        raise DatasetError("cannot fit: it needs readable photos that are large enough to judge and to forge")
    votes = numbers.fit_votes(observations, [each for each in start.detectors if find_detector(each).may_vote])
    bundle = _with_votes(start, votes, observations, rate)
    for content in CONTENTS:
        own = [each for each in observations if each.content == content]
        cast, forged = [cast_votes(bundle, content, each.readings) for each in own], [each.forged for each in own]
        for voter in votes:
            if not numbers.helps([each.get(voter, numbers.SILENT) for each in cast], forged, bundle.bars[content]):
                del votes[voter][content]
    return _with_votes(start, votes, observations, rate).model_copy(
        update={
            "name": name,
            "false_alarm_rate": rate,
            "network_scale": numbers.fit_thresholds([readings[NETWORK].strength for readings in honest_photos]),
            "direction": numbers.fit_direction(observations) or start.direction,
        }
    )


def fused_votes(bundle: Bundle, observation: Observation) -> float:
    return fuse(cast_votes(bundle, observation.content, observation.readings))


def _with_votes(start: Bundle, votes: numbers.Votes, observations: Sequence[Observation], rate: float) -> Bundle:
    members = {name: Member(settings=old.settings, votes=votes.get(name, {})) for name, old in start.detectors.items()}
    bundle = start.model_copy(update={"detectors": members})
    return bundle.model_copy(update={"bars": _bars(bundle, observations, rate)})


def _bars(bundle: Bundle, observations: Sequence[Observation], rate: float) -> Mapping[str, Bar]:
    honest = {
        content: [each for each in observations if each.content == content and not each.forged] for content in CONTENTS
    }
    return {
        content: numbers.fit_bar(own, [fused_votes(bundle, each) for each in own], rate)
        for content, own in honest.items()
    }
