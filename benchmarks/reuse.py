"""Measure the index: the copies that it finds, its false matches, and its speed at a million entries.

usage: python benchmarks/reuse.py accuracy INDEX ORIGINALS...    INDEX holds other photos; ORIGINALS are added to it
       python benchmarks/reuse.py million INDEX NEW PHOTOS       NEW gets INDEX's entries and synthetic ones
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from copies import CHANGES, copy_of

from forensic_cli.comparison.features import BITS, to_codes
from forensic_cli.imaging.loader import load_picture
from forensic_cli.inputs.discovery import Inputs
from forensic_cli.reuse.runs import index_pictures
from forensic_cli.reuse.search import search
from forensic_cli.reuse.sketch import PAGE_AREA, sketch_of
from forensic_cli.reuse.store import WORDS, Store

ENTRIES, SLICES, QUERIES = 1_000_000, 64, 40
COPIES = 2  # of each original, each changed in another way


def accuracy(index: Path, *folders: str) -> None:
    for folder in folders:
        start = time.process_time()
        added = sum(new for _, new in index_pictures(Inputs([folder]), index, workers=0))
        print(f"{folder}: {added} added, {1000 * (time.process_time() - start) / max(1, added):.0f} ms each")
    with Store(index) as store:
        for folder in folders:
            found, strangers = defaultdict(list), set()
            for number, item in enumerate(item for item in Inputs([folder]) if not item.problem):
                original, rng = item.load(2_000_000), np.random.default_rng(number)
                changes = [list(CHANGES)[(COPIES * number + each) % len(CHANGES)] for each in range(COPIES)]
                for change in [None, *changes]:
                    query = (
                        load_picture(copy_of(original.pixels, change, rng), least_area=PAGE_AREA)
                        if change
                        else original
                    )
                    matches = search(store, sketch_of(query))
                    others = [match.name.path for match in matches if match.known.sha256 != original.sha256]
                    strangers |= {tuple(sorted([item.name, other])) for other in others}
                    for row in (change, "all") if change else ():
                        found[row].append(len(others) < len(matches))
            print(folder, *(f"  {row}: {np.mean(hits):.1%} of {len(hits)}" for row, hits in found.items()), sep="\n")
            print(f"  {len(strangers)} pairs of different files matched", *sorted(strangers), sep="\n    ")


def million(index: Path, new: Path, photos: str) -> None:
    """Codes are drawn with the mean and covariance of real ones, so that common prefixes are as crowded."""
    shutil.copytree(index, new)
    items = [item for item in Inputs([photos]) if not item.problem]
    real = np.concatenate([sketch_of(item.load(PAGE_AREA)).features.coefficients for item in items[:100]])
    rng, mean, mixing = np.random.default_rng(0), real.mean(0), np.linalg.cholesky(np.cov(real.T)).T.astype(np.float32)
    with Store(new, write=True) as store:
        first = store.database.execute("SELECT max(id) + 1 FROM pictures").fetchone()[0]
        codes = np.empty((ENTRIES + 1 - first, WORDS), np.uint64)
        for part in np.array_split(codes, 500):
            part[:] = to_codes(rng.standard_normal((part.size, BITS), np.float32) @ mixing + mean).reshape(part.shape)
        store.database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000; BEGIN")
        places, signed = rng.integers(1 << 16, size=(WORDS, 2), dtype=np.uint16).tobytes(), codes.view(np.int64).ravel()
        rows = ((first + n, f"{n:064x}", places, own.tobytes(), b"") for n, own in enumerate(codes))
        store.database.executemany("INSERT INTO pictures VALUES (?, ?, 800, 600, 0, ?, ?, ?)", rows)
        for part in np.array_split(np.argsort(signed), SLICES):
            pairs = zip(signed[part].tolist(), (first + part // WORDS).tolist(), strict=True)
            store.database.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", pairs)
        store.database.execute("COMMIT")
    subprocess.run([sys.executable, __file__, "timed", str(new), photos], check=True)


def timed(index: Path, photos: str) -> None:
    """In a process of its own, for its memory's sake."""
    seconds, hits = [], 0
    with Store(index) as store:
        for number, item in enumerate([item for item in Inputs([photos]) if not item.problem][::5][:QUERIES]):
            original = item.load(2_000_000)
            copy = copy_of(original.pixels, "several of these", np.random.default_rng(number))
            start = time.perf_counter()
            matches = search(store, sketch_of(load_picture(copy, least_area=PAGE_AREA)))
            seconds.append(time.perf_counter() - start)
            hits += any(match.known.sha256 == original.sha256 for match in matches)
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    print(f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s, {peak:.0f} MiB")
    print(f"found {hits} of {len(seconds)}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["accuracy", index, *folders] if folders:
            accuracy(Path(index), *folders)
        case ["million", index, new, photos]:
            million(Path(index), Path(new), photos)
        case ["timed", index, photos]:
            timed(Path(index), photos)
        case _:
            sys.exit(__doc__)
