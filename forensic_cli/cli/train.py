"""`forensic train-teacher` and `forensic distill`"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from forensic_cli.cli.options import Device
from forensic_cli.cli.settings_options import with_options
from forensic_cli.cli.terminal import say, track
from forensic_cli.errors import UsageError
from forensic_cli.files import claim
from forensic_cli.progress import untracked
from forensic_cli.training.presets import settle
from forensic_cli.training.settings import DistillationSettings, TrainingSettings


def _command(name: str, kind_of_run: type[TrainingSettings], summary: str) -> Callable[..., None]:
    def command(
        out: Annotated[Path, Option(dir_okay=False, help="The checkpoint to write, ending in .safetensors.")],
        resume: Annotated[bool, Option("--resume", help="Go on from where this same command stopped.")] = False,
        config: Annotated[Path | None, Option(help="A TOML file of the settings below, named as they are.")] = None,
        preset: Annotated[Literal["paper"] | None, Option(help="The published sizes and hyper-parameters.")] = None,
        device: Device = "auto",
        workers: Annotated[
            int | None, Option(min=0, help="Processes that make samples.", show_default="0 on a CPU, else one a core")
        ] = None,
        cache: Annotated[
            Path | None,
            Option(file_okay=False, help="Keep decoded photos and teachers' answers here, for this run and others."),
        ] = None,
        **options: Any,
    ) -> None:
        given = {option: value for option, value in options.items() if value not in (None, [])}
        settings = settle(kind_of_run, given, config, paper=preset == "paper")
        if out.suffix != ".safetensors":
            raise UsageError(f"--out {out}: the name must end in .safetensors")

        from forensic_cli.models.device import choose_device
        from forensic_cli.training.batches import usual_workers
        from forensic_cli.training.loop import Training
        from forensic_cli.training.processes import join_processes
        from forensic_cli.training.run_files import RunFiles
        from forensic_cli.training.start import plan_course

        outputs = RunFiles(out, {}).claims(isinstance(settings, DistillationSettings))
        named = [config, settings.init, settings.encoder_weights, *getattr(settings, "teacher", ())]
        with (
            join_processes(choose_device(device)) as processes,
            claim(outputs if processes.leads else [], filter(None, named)),
        ):
            workers = usual_workers(processes.device) if workers is None else workers
            if not processes.leads:
                logging.disable(logging.INFO)
            files = RunFiles(out, settings.portable() | {"processes": processes.count})
            if not resume:
                files.require_new()
            shown = track if processes.leads else untracked
            Training(plan_course(settings, processes, shown, cache), settings, files, processes, workers, shown).run()
            if processes.leads:
                say(f"The model is in {out}")

    command.__name__, command.__doc__ = name, summary
    return with_options(kind_of_run, command)


train_teacher = _command(
    "train_teacher", TrainingSettings, "Train a model, from ordinary photos or a labelled dataset."
)
distill = _command("distill", DistillationSettings, "Train a student from teachers, which Re-DTS picks per picture.")
