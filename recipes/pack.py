"""Store a trained Cue-Net in few bytes: as its difference from a downloaded encoder, or else in 8 bits.

usage: python recipes/pack.py MODEL OUT [BASE]
"""

import sys
from pathlib import Path

from forensic_cli.models.bases import BASES, install
from forensic_cli.models.checkpoint import has_base, load_checkpoint, save_checkpoint


def main(model: str, out: str, base: str | None = None) -> None:
    if base and not has_base(BASES[base]):
        install(BASES[base])
    checkpoint = load_checkpoint(Path(model))
    save_checkpoint(Path(out), checkpoint.describing(bases={"encoder": base} if base else {}), compact=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
