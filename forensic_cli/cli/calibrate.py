"""`forensic calibrate`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from forensic_cli.cli.options import Device, Seed
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import say, track
from forensic_cli.errors import UsageError
from forensic_cli.files import claim
from forensic_cli.models.shipped import locate_model


def calibrate(
    context: Context,
    model: Annotated[str, Argument(metavar="NAME|FILE", help="The model to calibrate. It is left as it is.")],
    photos: Annotated[Path, Option(help="Authentic photos that the model was not trained on; 500 or more is best.")],
    out: Annotated[Path, Option(help="The new checkpoint, ending in .safetensors.")],
    view_side: Annotated[
        int | None, Option(min=64, max=4096, help="Change the size at which the model sees pictures, in pixels.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Set a model's thresholds: 1% of these photos will be forged, and 10% at least inconclusive."""
    if out.exists() or out.suffix != ".safetensors":
        raise UsageError(f"--out {out}: must be a new file that ends in .safetensors")

    from forensic_cli.evaluation.tables import Table
    from forensic_cli.inference.calibration import fit_calibration, judge, read_authentic
    from forensic_cli.inference.engine import Engine
    from forensic_cli.inference.fusion import cast_votes, fuse
    from forensic_cli.inference.predictor import Predictor
    from forensic_cli.models.checkpoint import load_checkpoint, save_checkpoint
    from forensic_cli.models.device import choose_device
    from forensic_cli.results import Verdict
    from forensic_cli.synthesis.photos import find_photos

    checkpoint = load_checkpoint(locate_model(model))
    if view_side:
        resized = checkpoint.description.preprocessing.model_copy(update={"view_side": view_side})
        checkpoint = checkpoint.describing(preprocessing=resized)
    paths = [photo.path for photo in find_photos(photos)]
    context.with_resource(claim([(out, None)]))
    predictor = Predictor(checkpoint, Engine(checkpoint, choose_device(device)))
    readings = read_authentic(predictor, track(paths, "Calibrating", len(paths)), seed)
    calibration = fit_calibration(readings)
    save_checkpoint(out, checkpoint.describing(calibration=calibration))
    verdicts = {
        version: [judge(calibration, fuse(cast_votes(each, calibration.network)))[0] for each in taken]
        for version, taken in readings.items()
    }
    rows = [
        [version, str(len(given)), *(f"{given.count(verdict) / len(given):.1%}" for verdict in Verdict)]
        for version, given in verdicts.items()
    ]
    print_table(Table(f"Verdicts on the {calibration.photos} photos", ["Version", "Pictures", *Verdict], rows))
    say(f"The model is in {out}")
