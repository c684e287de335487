"""Write the listed pictures as OUT/LABEL/KIND/SOURCE/FILE. Run it again to go on after a stop.

usage: python recipes/generated/gather.py OUT [LIST [HOST]]
"""

import csv
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from forensic_cli.files import write_atomically

PICTURES, HOST = Path(__file__).with_name("pictures.tsv"), "https://github.com"


def gather(url: str, files: list[Path]) -> None:
    """A mirror has every ref, and some pictures are only in old commits or pull requests."""
    with TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", "--mirror", url, clone], stdin=subprocess.DEVNULL)
        for file in files:
            blob = subprocess.run(["git", "--git-dir", clone, "cat-file", "blob", file.stem], capture_output=True)
            if blob.returncode == 0:
                write_atomically(file, blob.stdout)


def main(out: str, listing: str | Path = PICTURES, host: str = HOST) -> int:
    wanted = defaultdict(list)
    with open(listing, newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            source = row["repository"].replace("/", "+")
            wanted[row["repository"]].append(Path(out, row["label"], row["kind"], source, row["blob"]))
    lost = 0
    for repository, files in wanted.items():
        if missing := [file for file in files if not file.exists()]:
            gather(f"{host}/{repository}", missing)
        present = sum(file.exists() for file in files)
        lost += len(files) - present
        print(f"{repository}: {present} of {len(files)}", flush=True)
    return int(lost > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 1 < len(sys.argv) < 5 else __doc__)
