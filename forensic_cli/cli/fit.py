"""`forensic fit`"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from forensic_cli.cli.options import Device, Overwrite, Seed, Workers
from forensic_cli.cli.tables import print_table
from forensic_cli.cli.terminal import say, say_warning, track
from forensic_cli.models.config import FORGED_RATE, STUDY_COUNT
from forensic_cli.models.shipped import DEFAULT_MODEL

if TYPE_CHECKING:
    from forensic_cli.pipeline.bundle import Bundle
    from forensic_cli.pipeline.fitting.looking import Observation

STUDY = "What detectors learn by themselves"


def fit(
    out: Annotated[Path, Option(dir_okay=False, help="The bundle to write, ending in .json. Give it to --model.")],
    datasets: Annotated[
        list[Path] | None,
        Argument(metavar="[DATASET]...", help="Labelled pictures, in any layout that benchmark reads."),
    ] = None,
    photos: Annotated[Path | None, Option(help="Authentic photos that no network was trained on.")] = None,
    pages: Annotated[Path | None, Option(help="The same, in folders named screenshot, document and graphic.")] = None,
    false_alarm_rate: Annotated[
        float,
        Option(help="The share of honest pictures of each content that may be called forged."),
    ] = FORGED_RATE,
    model: Annotated[str, Option(metavar="NAME|FILE", help="The network, or a bundle to start from.")] = DEFAULT_MODEL,
    detector: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it for each.", show_default="all that are installed")
    ] = None,
    scout: Annotated[Path | None, Option(help="Another scout, from train-teacher --arch scout.")] = None,
    generated_model: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Another model of generated pictures, from train-generated.")
    ] = None,
    detail_model: Annotated[
        str | None, Option(metavar="FILE", help="A network for characters on pages, from train-teacher --details.")
    ] = None,
    base: Annotated[
        str | None, Option(metavar="NAME|FILE", help="A bundle to start from, with --model as its network.")
    ] = None,
    study_photos: Annotated[
        Path | None, Option(help="Other photos, on which the matcher learns anew.", rich_help_panel=STUDY)
    ] = None,
    study_pages: Annotated[Path | None, Option(help="Other pages, for the same.", rich_help_panel=STUDY)] = None,
    study_count: Annotated[
        int, Option(min=0, help="How many pictures to make of them.", rich_help_panel=STUDY)
    ] = STUDY_COUNT,
    cache: Annotated[
        Path | None,
        Option(file_okay=False, help="Keep what the detectors saw here, to resume or to fit again quickly."),
    ] = None,
    overwrite: Overwrite = False,
    workers: Workers = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Fit the detectors' votes and the verdict's thresholds. Each honest picture is also changed, and forged."""
    from forensic_cli.pipeline.fitting.run import fit as run_fit

    _, bundle, observations = run_fit(
        *datasets or (),
        out=out,
        photos=photos,
        pages=pages,
        false_alarm_rate=false_alarm_rate,
        model=model,
        detectors=detector or (),
        scout=scout,
        generated_model=generated_model,
        detail_model=detail_model,
        base=base,
        study_photos=study_photos,
        study_pages=study_pages,
        study_count=study_count,
        cache=cache,
        overwrite=overwrite,
        workers=workers,
        seed=seed,
        device=device,
        track=track,
    )
    print_verdicts(bundle, observations)
    for content, bar in bundle.bars.items():
        voters = [name for name, member in bundle.detectors.items() if content in member.votes]
        say(f"{content}: {', '.join(voters) or 'no detector'} voting")
        if not bar.may_accuse:
            say_warning(f"too few honest pictures of a {content} to show that rate, so none is ever called forged")
    say(f"The bundle is in {out}")


def print_verdicts(bundle: "Bundle", observations: Sequence["Observation"]) -> None:
    from forensic_cli.evaluation.tables import Table
    from forensic_cli.pipeline.fitting.fit import fused_votes
    from forensic_cli.pipeline.votes import judge
    from forensic_cli.results import Verdict

    verdicts = defaultdict(list)
    for each in sorted(observations, key=lambda each: (each.content, each.forged)):
        verdicts[each.content, each.version].append(judge(bundle.bars[each.content], fused_votes(bundle, each))[0])
    rows = [
        [*group, str(len(given)), *(f"{given.count(verdict) / len(given):.1%}" for verdict in Verdict)]
        for group, given in verdicts.items()
    ]
    print_table(
        Table("Verdicts on the pictures that set the thresholds", ["Content", "Version", "Pictures", *Verdict], rows)
    )
