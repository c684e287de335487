"""From a sketch to its copies in a store: landmarks vote for candidates, and those are confirmed."""

from dataclasses import asdict, dataclass

import numpy as np

from forensic_cli.comparison.alignment import overlap
from forensic_cli.comparison.features import BITS, Features
from forensic_cli.results import Overlap, Record
from forensic_cli.reuse.confirmation import confirm
from forensic_cli.reuse.sketch import Sketch
from forensic_cli.reuse.store import PREFIX, Name, Store

DOUBTED = 4  # so many of a prefix's least sure bits are tried both ways
FARTHEST = 12  # bits, over the whole code
MOST_WORDS = 50  # a prefix; one that is commoner says little
LEAST_VOTES = 1.5
MOST_MISSES, MOST_MATCHES = 12, 10


@dataclass(frozen=True)
class Match:
    name: Name
    known: Sketch
    placement: np.ndarray
    overlap: Overlap
    agreement: float
    identical: bool  # the same bytes

    def as_record(self) -> Record:
        about: Record = {"path": self.name.path, "sha256": self.known.sha256, "location": self.name.location}
        about |= dict(zip(("width", "height"), self.known.size, strict=True))
        return about | {"identical": self.identical, "agreement": self.agreement, "overlap": asdict(self.overlap)}


def search(store: Store, query: Sketch, own: Name | None = None) -> list[Match]:
    """The best first. `own` names the query, whose own entry is then left out."""
    matches: list[Match] = []
    misses = 0
    for picture in dict.fromkeys(filter(None, [store.find(query.sha256), *_candidates(store, query.features)])):
        known = store.sketch(picture)
        if known and (found := confirm(known, query)):
            identical, common = known.sha256 == query.sha256, overlap(found[0], known.size, query.size)
            names = (name for name in store.names(picture, MOST_MATCHES + 1) if not (identical and name == own))
            matches += [Match(name, known, found[0], common, round(found[1], 3), identical) for name in names]
        else:
            misses += 1
        if misses == MOST_MISSES or len(matches) >= MOST_MATCHES:
            break
    return sorted(matches, key=lambda m: (not m.identical, -m.agreement * m.overlap.of_suspect))[:MOST_MATCHES]


def _candidates(store: Store, features: Features) -> list[int]:
    assert features.coefficients is not None
    codes = np.concatenate([features.codes, features.mirrored().codes])
    doubted = np.argsort(np.abs(features.coefficients[:, :PREFIX]), axis=1)[:, :DOUBTED]
    choices = (np.arange(1 << DOUBTED) >> np.arange(DOUBTED)[:, None]) & 1
    flips = np.tile((1 << (PREFIX - 1 - doubted)) @ choices, (2, 1)).astype(np.uint64)
    prefixes = (codes >> (BITS - PREFIX))[:, None] ^ flips
    ranges, found, pictures = store.words_from(prefixes.ravel(), MOST_WORDS).T
    landmarks = ranges >> DOUBTED
    near = np.bitwise_count(codes[landmarks] ^ found.astype(np.uint64)) <= FARTHEST
    landmarks, pictures = np.unique(np.stack([landmarks[near], pictures[near]]), axis=1)
    # A landmark that many pictures have shares its vote.
    candidates, voters = np.unique(pictures, return_inverse=True)
    votes = np.bincount(voters, np.bincount(landmarks)[landmarks] ** -0.5)
    order = np.argsort(-votes, kind="stable")
    return candidates[order[votes[order] >= LEAST_VOTES]].tolist()
