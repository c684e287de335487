"""Crops a second from the synthesiser alone, in one process, without and with a cache of decoded photos.

usage: python benchmarks/speed/synthesis.py PHOTOS [FILLS]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from forensic_cli.synthesis.fills import find_fills
from forensic_cli.synthesis.photos import find_photos
from forensic_cli.synthesis.synthesiser import Synthesiser

SIDES, COUNT = (168, 224, 448), 200


def pace(synthesiser):
    start = time.process_time()
    for index in range(COUNT):
        synthesiser[index]
    return f"{COUNT / (time.process_time() - start):.0f}"


def main(photos, fills=None):
    cv2.setNumThreads(0)
    found, redrawn = find_photos(photos), find_fills(fills) if fills else ()
    print("| Side | Crops a second | With `--cache` |")
    with TemporaryDirectory() as cache:
        for side in SIDES:
            plain, cached = (Synthesiser(found, (side, side), fills=redrawn, cache=c) for c in (None, Path(cache)))
            pace(cached)  # fills it
            print(f"| {side} | {pace(plain)} | {pace(cached)} |", flush=True)


if __name__ == "__main__":
    if not 1 < len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
