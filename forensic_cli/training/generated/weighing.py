"""Joining a judge and a tracer, by their answers on sources that neither learnt from."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from forensic_cli.datasets.collection import AS_ORIGINAL, HONEST, Entry
from forensic_cli.detectors.generated import GeneratedDetector
from forensic_cli.detectors.generated.signs import smoothed, take_signs, traced_view
from forensic_cli.evaluation.metrics import auc
from forensic_cli.imaging.loader import load_whole
from forensic_cli.kinds import ORIGINS
from forensic_cli.models.config import FORGED_RATE, InspectorConfig
from forensic_cli.models.engine import Engine
from forensic_cli.models.inspector import SIGNS, Inspector
from forensic_cli.models.judge import Judge
from forensic_cli.models.optimum import minimise
from forensic_cli.models.tracer import Tracer
from forensic_cli.pipeline.fitting.numbers import fit_thresholds
from forensic_cli.synthesis.histories import saved_alike
from forensic_cli.training.generated.large import origin_loss
from forensic_cli.training.generated.material import Workshop

LEAST_AUC, FEWEST_PICTURES = 0.75, 20  # of an origin, for it to be trusted
LEAST_PAIRED_AUC = 0.6  # against the originals of edits; a head below it knows only what people choose to edit
PENALTY = 0.01
ALARMS = FORGED_RATE * GeneratedDetector.alarm_share
LEAST_GAIN = 0.01  # of AUC


def trace_entries(shop: Workshop, tracer: Engine, entries: Sequence[Entry]) -> list[np.ndarray]:
    """The smoothed maps of each, in the version that the judges saw."""
    return [smoothed(tracer([view])[0].kinds) for _, view in shop.made(_traced_version, entries, "Tracing")]


def _traced_version(rng: np.random.Generator, entry: Entry) -> np.ndarray:
    return traced_view(saved_alike(rng, load_whole(entry.path)))


def sign_table(judged: np.ndarray, traced: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([take_signs(*answers) for answers in zip(judged, traced, strict=True)], float)


def join(judge: Judge, tracer: Tracer, entries: Sequence[Entry], signs: np.ndarray) -> Inspector:
    """The tracer has a say in the verdict only if it clearly adds to the judge."""
    honest = np.array([entry.label == HONEST for entry in entries])
    alone, both = (weighed(judge, tracer, entries, own) for own in (signs[:, : len(ORIGINS)], signs))
    gain = np.diff([_separation(pooled(each, signs), ~honest, honest) for each in (alone, both)])
    return both if gain >= LEAST_GAIN else alone


def weighed(judge: Judge, tracer: Tracer | None, entries: Sequence[Entry], signs: np.ndarray) -> Inspector:
    with torch.device("meta"):
        inspector = Inspector(InspectorConfig(judge=judge.config, tracer=tracer.config if tracer else None))
    inspector.judge, inspector.tracer = judge, tracer
    weights, offsets = fit_weighing(entries, signs)
    labels, ratios = np.array([entry.label for entry in entries]), signs @ weights.T + offsets
    trusted = [_is_trusted(entries, origin, own) for origin, own in zip(ORIGINS, ratios.T, strict=True)]
    inspector.weighing = F.pad(torch.tensor(weights).float(), (0, len(SIGNS) - signs.shape[1]))
    inspector.offsets, inspector.trusted = torch.tensor(offsets).float(), torch.tensor(trusted).float()
    found = fit_thresholds(pooled(inspector, signs[labels == HONEST]).tolist(), ALARMS)
    inspector.scale = torch.tensor([found.inconclusive, found.forged])
    return inspector


def pooled(inspector: Inspector, signs: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(inspector.weigh(signs), 1)


def fit_weighing(entries: Sequence[Entry], signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No weight is negative: looking more like one kind of generated picture must not clear a picture."""
    centre, spread = signs.mean(0), signs.std(0) + 1e-4
    standard = torch.tensor((signs - centre) / spread)
    misfit = origin_loss(entries)

    def loss(roots: Tensor, offsets: Tensor) -> Tensor:
        weights = roots.square()
        return misfit(standard @ weights.T + offsets) + PENALTY * weights.square().sum()

    roots, offsets = minimise(loss, [np.full((len(ORIGINS), signs.shape[1]), 0.5), np.zeros(len(ORIGINS))])
    weights = roots**2 / spread
    return weights, offsets - weights @ centre


def _is_trusted(entries: Sequence[Entry], origin: str, ratios: np.ndarray) -> bool:
    own, honest = (np.array([entry.label == label for entry in entries]) for label in (origin, HONEST))
    paired = own & [entry.original is not None for entry in entries]
    sources = {entry.source for entry, is_paired in zip(entries, paired, strict=True) if is_paired}
    originals = np.array([entry.kind == AS_ORIGINAL and entry.source in sources for entry in entries])
    by_subject = originals.sum() >= FEWEST_PICTURES and _separation(ratios, paired, originals) < LEAST_PAIRED_AUC
    return _separation(ratios, own, honest) >= LEAST_AUC and not by_subject


def _separation(scores: np.ndarray, wanted: np.ndarray, honest: np.ndarray) -> float:
    """The AUC, or that of chance where there are too few pictures to tell."""
    if min(wanted.sum(), honest.sum()) < FEWEST_PICTURES:
        return 0.5
    return auc(scores[wanted | honest], wanted[wanted | honest]) or 0
