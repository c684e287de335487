"""Fit the copy-move classifier, the direction of a copy and the votes, and write them into the package.

usage: python benchmarks/fusion/fit.py DATASET    (from make_data.py)
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from forensic_cli.cues import copy_move
from forensic_cli.cues.clones.search import find_candidates
from forensic_cli.cues.examination import CUES
from forensic_cli.cues.trace import NotApplicable
from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.imaging.operations import resize_mask
from forensic_cli.inference import fusion
from forensic_cli.inference.calibration import fit_thresholds
from forensic_cli.inference.engine import Engine
from forensic_cli.inference.marking import direction_features
from forensic_cli.inference.predictor import Predictor
from forensic_cli.kinds import AUTHENTIC, COPY_MOVE
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.shipped import DEFAULT_MODEL, locate_model

VOTING_EVERY = 3  # these pictures fit the votes and the direction; the others fit the classifier
ENSEMBLE, UNITS, DECAY = 5, 8, 3.0
# The three rare traces share one vote: alone, each has too few cases.
VOTE_GROUPS = {"copy-move": 0, "jpeg-grid": 1, "double-jpeg": 1, "demosaicing": 1, "noise": 2}


def overlaps(candidate, mask):
    """The share of each of its two regions that is edited."""
    truth = resize_mask(mask, candidate.shape)
    return [truth[pair.drawn(candidate.shape)].mean() for pair in (candidate.first, candidate.second)]


def labelled_pairs(candidates, mask):
    """Pairs in a forgery that only touch the edit could be either, and are left out."""
    for candidate in candidates:
        edited = max(overlaps(candidate, mask))
        if edited < 0.02 or (
            edited > 0.7 and not any(max(overlaps(c, mask)) > 0.7 for c in better(candidates, candidate))
        ):
            yield candidate.likeness, edited > 0.7


def better(candidates, candidate):
    """A copy of one tile matches every other tile too, but its source best."""
    return [other for other in candidates if other.likeness["grain"] < candidate.likeness["grain"] - 0.7]


def fit_classifier(pairs):
    names = list(pairs[0][0])
    values = np.array([[likeness[name] for name in names] for likeness, _ in pairs], float)
    lowest, highest = np.quantile(values, [0.002, 0.998], 0)
    values = values.clip(lowest, highest)
    mean, spread = values.mean(0), values.std(0)
    networks = [
        MLPClassifier((UNITS,), "tanh", solver="lbfgs", alpha=DECAY, max_iter=400, random_state=seed).fit(
            (values - mean) / spread, [label for _, label in pairs]
        )
        for seed in range(ENSEMBLE)
    ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    fitted = {
        "lowest": lowest,
        "highest": highest,
        "hidden": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "output": np.hstack([network.coefs_[1][:, 0] for network in networks]) / ENSEMBLE,
        "output_bias": np.mean([network.intercepts_[1] for network in networks]),
    }
    return {"inputs": names} | {name: np.round(value, 4).tolist() for name, value in fitted.items()}


def fit_direction(cases):
    """`cases`: each picture's clones, network logits and mask."""
    features = []
    for clones, logits, mask in cases:
        for clone in clones[:1]:
            first, second = overlaps(clone.regions, mask)
            if abs(first - second) > 0.5:
                features.append(np.sign(first - second) * np.array(direction_features(clone, logits)))
    both_ways = np.vstack([features, np.negative(features)])
    model = LogisticRegression(fit_intercept=False).fit(both_ways, np.arange(len(both_ways)) < len(features))
    print(f"direction: right in {(model.decision_function(features) > 0).mean():.1%} of {len(features)} copies")
    return model.coef_[0].round(3).tolist()


def fit_votes(readings, forged):
    """By maximum likelihood of the label, with the voters' odds added up as `fuse` does."""
    thresholds = fit_thresholds([each.network for each, label in zip(readings, forged, strict=True) if not label])
    network = np.array([thresholds.log_odds(each.network) for each in readings])
    cues = np.array([[(*each.cues.get(name, (0, 0)), 1) for name in VOTE_GROUPS] for each in readings])
    # The network has learnt our synthetic seams, but misses many real edits. So each counts again, unseen by it.
    unseen = np.where(forged, np.random.default_rng(0).choice(network[~forged], len(network)), network)
    unconfirmed = np.where(forged[:, None, None], cues * (1, 0, 1), cues)
    network, cues, forged = np.append(network, unseen), np.vstack([cues, unconfirmed]), np.tile(forged, 2)

    def loss(parameters):
        weights = parameters[2:].reshape(-1, 3)[list(VOTE_GROUPS.values())]
        votes = np.where(cues[..., 0] > 0, (cues * weights).sum(2), -np.inf)
        odds = np.logaddexp.reduce(np.column_stack([parameters[0] * network + parameters[1], votes]), 1)
        return np.logaddexp(0, np.where(forged, -odds, odds)).sum() + 0.05 * parameters @ parameters

    bounds = [(0, None), (None, None), *[(0, None), (0, None), (None, None)] * 3]
    found = minimize(loss, np.full(11, 0.5), bounds=bounds).x.round(3)
    by_group = found[2:].reshape(-1, 3).tolist()
    return {fusion.NETWORK: found[:2].tolist()} | {name: by_group[group] for name, group in VOTE_GROUPS.items()}


def traces_of(picture):
    traces = {}
    for name, cue in CUES.items():
        try:
            traces[name] = cue(picture)
        except NotApplicable:
            continue
    return traces


def write(path, fitted):
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fitted.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(dataset):
    examples = open_dataset(dataset).examples
    pairs = []
    for index, example in enumerate(examples):
        if index % VOTING_EVERY and example.kind in (AUTHENTIC, COPY_MOVE):
            picture, mask, _ = load_example(example)
            pairs += labelled_pairs(find_candidates(picture.pixels), mask)
    print(f"classifier: {sum(label for _, label in pairs)} copies among {len(pairs)} pairs")
    write(copy_move.CLASSIFIER, fit_classifier(pairs))

    checkpoint = load_checkpoint(locate_model(DEFAULT_MODEL))
    predictor = Predictor(checkpoint, Engine(checkpoint, torch.device("cpu")))
    readings, forged, copies = [], [], []
    for example in examples[::VOTING_EVERY]:
        picture, mask, _ = load_example(example)
        prediction, traces = predictor.predict(picture.pixels), traces_of(picture)
        readings.append(fusion.take_readings(prediction, traces))
        forged.append(example.forged)
        if example.kind == COPY_MOVE:
            copies.append((traces["copy-move"].clones, prediction.logits, mask))
    write(fusion.WEIGHTS, fit_votes(readings, np.array(forged)) | {"direction": fit_direction(copies)})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
