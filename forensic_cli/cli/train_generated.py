"""`forensic train-generated`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from forensic_cli.cli.options import Device, Overwrite, Seed, Workers
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import say, say_warning, track
from forensic_cli.errors import UsageError
from forensic_cli.files import claim

Part = Literal["judges", "tracer"]


def train_generated(
    context: Context,
    pictures: Annotated[
        Path,
        Argument(
            help="Has train/ and held-out/, each laid out as LABEL/KIND/SOURCE/FILE. "
            "The labels are honest, generated, early, redrawn and filled."
        ),
    ],
    out: Annotated[
        Path, Option(dir_okay=False, help="NAME.safetensors. The large model goes to NAME-large.safetensors.")
    ],
    work: Annotated[Path, Option(file_okay=False, help="Holds all that is done so far: the same command goes on.")],
    fills: Annotated[Path | None, Option(help="A folder from `forensic redraw`, for the tracer.")] = None,
    tracer_steps: Annotated[int, Option(min=1, help="Batches of 32 patches for the tracer.")] = 3500,
    only: Annotated[Part | None, Option(help="Train just this part, so that both can run side by side.")] = None,
    encoder_weights: Annotated[
        Path | None, Option(help="A local copy of google/siglip2-base-patch16-224's model.safetensors.")
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the detector of generated pictures and AI edits. It needs `forensic models download generated-large`."""
    if out.suffix != ".safetensors":
        raise UsageError(f"--out {out}: the name must end in .safetensors")

    from forensic_cli.evaluation.origins import origin_table
    from forensic_cli.kinds import ORIGINS
    from forensic_cli.models.checkpoint import save_checkpoint
    from forensic_cli.models.device import choose_device
    from forensic_cli.models.inspector import Inspector
    from forensic_cli.training.batches import usual_workers
    from forensic_cli.training.generated.material import Workshop
    from forensic_cli.training.generated.run import SMALL_ENCODER, TRACER, GeneratedRun
    from forensic_cli.training.generated.weighing import pooled
    from forensic_cli.training.run_files import RunFiles

    chosen, outputs = choose_device(device), {"Small": out, "Large": out.with_stem(f"{out.stem}-large")}
    shop = Workshop(work, workers, usual_workers(chosen), track)
    run = GeneratedRun(pictures, shop, chosen, tracer_steps, fills, encoder_weights, seed)
    parts = {"judges": run.train_judges, "tracer": run.train_tracer}
    kept = {
        "judges": RunFiles(work / SMALL_ENCODER, {}).claims(False)[:1],
        "tracer": RunFiles(work / TRACER, {}).claims(False),
    }
    context.with_resource(claim([each for part in parts if only in (part, None) for each in kept[part]]))
    if only:
        parts[only]()
        say("That part is trained. Leave out --only to finish the models.")
        return
    context.with_resource(claim([(path, None) for path in outputs.values()], overwrite=overwrite))
    entries, *models = run.finish()
    columns = {}
    for (name, path), (checkpoint, signs) in zip(outputs.items(), models, strict=True):
        save_checkpoint(path, checkpoint)
        inspector = checkpoint.network
        assert isinstance(inspector, Inspector)
        columns[name] = pooled(inspector, signs)
        if doubted := [origin for origin, trusted in zip(ORIGINS, inspector.trusted, strict=True) if not trusted]:
            say_warning(f"{path} gives no vote for {', '.join(doubted)}: too few are held out, or too few are found")
    print_table(origin_table(entries, columns))
    say(f"The models are in {' and '.join(map(str, outputs.values()))}. Give one to `forensic fit --generated-model`.")
