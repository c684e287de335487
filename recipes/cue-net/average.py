"""Take a weighted mean of the weights of models, each fine-tuned from another.

usage: python recipes/cue-net/average.py OUT MODEL SHARE [MODEL SHARE]...
"""

import sys
from pathlib import Path

from forensic_cli.models.checkpoint import load_checkpoint, save_checkpoint


def main(out: Path, shares: dict[Path, float]) -> None:
    """The result is described as the first model is."""
    checkpoints = [load_checkpoint(model) for model in shares]
    states = [checkpoint.network.state_dict() for checkpoint in checkpoints]
    for name, values in states[0].items():
        if values.is_floating_point():
            total = sum(share * state[name] for share, state in zip(shares.values(), states, strict=True))
            values.copy_(total / sum(shares.values()))
    save_checkpoint(out, checkpoints[0].describing(calibration=None))


if __name__ == "__main__":
    if len(sys.argv) < 4 or len(sys.argv) % 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), dict(zip(map(Path, sys.argv[2::2]), map(float, sys.argv[3::2]), strict=True)))
