"""Running a bundle's detectors on a picture. One that fails costs only its own answer."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from forensic_cli.detectors.interface import Detector, NotApplicable, Setup, Subject, Trace
from forensic_cli.detectors.registry import find_detector
from forensic_cli.errors import ForensicError, reason
from forensic_cli.imaging.loader import Picture
from forensic_cli.models.device import choose_device
from forensic_cli.pipeline.bundle import Kit
from forensic_cli.pipeline.scouting import Scouting
from forensic_cli.results import Evidence, Finding

SCOUT = "(scout)"  # its key among the detectors' views

Views = dict[str, list[np.ndarray]]  # by detector
Answers = dict[str, list[Any] | Evidence]
RunNetworks = Callable[[Views], Answers]  # an Examiner's `run`, in this process or another
Examination = dict[str, Trace | Evidence]  # by detector: what it saw, or why it could not look
Step = TypeVar("Step")


class Memory:
    """What was seen in the last picture, so that several bundles need run what they have in common only once."""

    def __init__(self) -> None:
        self._picture: Picture | None = None
        self._seen: dict[str, Any] = {}

    def of(self, picture: Picture) -> dict[str, Any]:
        if picture is not self._picture:
            self._picture, self._seen = picture, {}
        return self._seen


class Examiner:
    def __init__(self, kit: Kit, device: str, elsewhere: RunNetworks | None = None) -> None:
        """`elsewhere` runs the networks in place of this process."""
        self._cpu_is_free = choose_device(device).type != "cpu" or elsewhere is not None
        self._run = elsewhere or self.run
        self.scouting = Scouting(kit.bundle.scout.locate(kit.folder), device)
        self.detectors: dict[str, Detector] = {
            name: find_detector(name)(Setup(member.settings, kit.folder, device))
            for name, member in kit.bundle.detectors.items()
        }
        scout, members = kit.bundle.scout.sha256, kit.bundle.detectors.items()
        self._keys = {SCOUT: scout} | {name: repr((scout, name, member.settings)) for name, member in members}

    def look(self, picture: Picture, memory: Memory | None = None) -> tuple[Subject, Examination]:
        seen, keys = memory.of(picture) if memory else {}, self._keys
        subject = seen[keys[SCOUT]] = seen.get(keys[SCOUT]) or self.survey(picture)
        examination = self.examine(subject, only=[name for name in self.detectors if keys[name] not in seen])
        seen.update({keys[name]: outcome for name, outcome in examination.items()})
        return subject, {name: seen[keys[name]] for name in self.detectors}

    def run(self, views: Views) -> Answers:
        return {
            name: self.scouting.run(own) if name == SCOUT else _attempt(self.detectors[name].run, own)
            for name, own in views.items()
        }

    def survey(self, picture: Picture) -> Subject:
        answers = self._run({SCOUT: self.scouting.prepare(picture)})[SCOUT]
        assert isinstance(answers, list)
        return self.scouting.finish(picture, answers)

    def examine(self, subject: Subject, only: Collection[str] | None = None) -> Examination:
        names = [name for name in self.detectors if only is None or name in only]
        prepared = {name: _attempt(self._prepare, name, subject) for name in names}
        views = {name: own for name, own in prepared.items() if isinstance(own, list) and own}

        def finish(given: Answers) -> Examination:
            return {
                name: own if isinstance(own, Evidence) else _attempt(self.detectors[name].finish, subject, own)
                for name, own in given.items()
            }

        rest: Answers = {name: own for name, own in prepared.items() if name not in views}
        if self._cpu_is_free and views:
            with ThreadPoolExecutor(1) as beside:  # the others use the CPU while the networks use the GPU
                others = beside.submit(finish, rest)
                outcomes = finish(self._run(views)) | others.result()
        else:
            outcomes = finish(self.run(views) | rest)
        return {name: outcomes[name] for name in names}

    def _prepare(self, name: str, subject: Subject) -> list[np.ndarray]:
        detector = self.detectors[name]
        if subject.content not in detector.contents:
            raise NotApplicable(f"This check does not apply to a {subject.content}.")
        return detector.prepare(subject)


def if_on_gpu(parent: RunNetworks | None, device: str) -> RunNetworks | None:
    """A worker keeps the networks to itself on a CPU, and leaves them to its parent on a GPU."""
    return parent if choose_device(device).type != "cpu" else None


def traces_in(examination: Examination) -> dict[str, Trace]:
    return {name: outcome for name, outcome in examination.items() if isinstance(outcome, Trace)}


def _attempt(step: Callable[..., Step], *arguments: Any) -> Step | Evidence:
    try:
        return step(*arguments)
    except NotApplicable as why:
        return Evidence(Finding.NOT_APPLICABLE, str(why))
    except ForensicError:  # unusable weights or a full GPU: every picture would fail alike
        raise
    except Exception as error:
        return Evidence(Finding.NOT_APPLICABLE, "This check failed on this file.", reason(error))
