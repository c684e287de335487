"""A whole fit, for the command and for programs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.detectors.interface import DETAIL, NETWORK
from forensic_cli.detectors.registry import detector_names
from forensic_cli.errors import UsageError
from forensic_cli.files import claim, json_kind, write_atomically
from forensic_cli.kinds import GENERATED
from forensic_cli.models.config import FITTED_RATES, FORGED_RATE, STUDY_COUNT
from forensic_cli.models.shipped import DEFAULT_MODEL, SCOUT, locate_model
from forensic_cli.pipeline.bundle import SUFFIX, Bundle, default_kit, is_bundle, open_kit, shipped_kit
from forensic_cli.pipeline.fitting.fit import assemble, fit_bundle, taught
from forensic_cli.pipeline.fitting.looking import Looking, Observation
from forensic_cli.pipeline.fitting.plan import plan_fit, plan_study
from forensic_cli.progress import Track, untracked
from forensic_cli.synthesis.pages.library import find_pages
from forensic_cli.synthesis.photos import Photo, find_photos

AnyPath = str | os.PathLike[str]


class Fitted(NamedTuple):
    path: Path  # give it to Analyzer
    bundle: Bundle
    observations: Sequence[Observation]


def fit(
    *datasets: AnyPath,
    out: AnyPath,
    photos: AnyPath | None = None,
    pages: AnyPath | None = None,
    false_alarm_rate: float = FORGED_RATE,
    model: AnyPath = DEFAULT_MODEL,
    detectors: Sequence[str] = (),
    scout: AnyPath | None = None,
    generated_model: str | None = None,
    detail_model: str | None = None,
    base: AnyPath | None = None,
    study_photos: AnyPath | None = None,
    study_pages: AnyPath | None = None,
    study_count: int = STUDY_COUNT,
    cache: AnyPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    seed: int = 0,
    device: str = "auto",
    track: Track = untracked,
) -> Fitted:
    """As `forensic fit`, whose options these are."""
    out, model = Path(out), os.fspath(model)
    if out.suffix != ".json":
        raise UsageError(f"--out {out}: the name must end in .json")
    if not datasets and not photos:
        raise UsageError("give a labelled dataset, --photos, or both")
    if study_pages and not study_photos:
        raise UsageError("--study-pages needs --study-photos")
    if not FITTED_RATES[0] <= false_alarm_rate <= FITTED_RATES[1]:
        raise UsageError("--false-alarm-rate must lie between {} and {}".format(*FITTED_RATES))
    network = None if is_bundle(model) else locate_model(model)
    if base and not network:
        raise UsageError("--base is a bundle to start from, so --model has to be a network")
    start = open_kit(os.fspath(base or model)) if base or not network else shipped_kit(network) or default_kit()
    helpers = {GENERATED: generated_model, DETAIL: detail_model}
    files = {NETWORK: network, SCOUT: _path(scout)}
    files |= {name: locate_model(given) for name, given in helpers.items() if given}
    kit = assemble(start, detectors or [*start.bundle.detectors, *detector_names()], files, out.parent)
    for name in helpers:
        if name in detectors and name not in kit.bundle.detectors:
            raise UsageError(f"--detector {name} needs --{name}-model")
    examples = [example for path in datasets for example in open_dataset(Path(path)).examples]
    honest, studied = (find_photos(Path(folder)) if folder else [] for folder in (photos, study_photos))
    donors = studied or [*honest, *(Photo(example.image) for example in examples if not example.forged)]
    items = plan_fit(honest, find_pages(_path(pages)), examples)
    if len(donors) < 2:
        raise UsageError("a fit needs authentic photos, and a few hundred to show a low rate: add --photos")
    with claim([(out, json_kind("a bundle", "forensic_bundle"))], kit.files[1:], overwrite):
        looking = Looking(donors, seed, device, workers, _path(cache), track)
        if studied and study_count:
            lessons = looking.study(kit, plan_study(studied, find_pages(_path(study_pages)), study_count, seed))
            kit = taught(kit, lessons)
        observations = replace(looking, seed=seed + 1).observe(kit, items, "Fitting")
        bundle = fit_bundle(
            kit.bundle, observations, out.name.removesuffix(SUFFIX).removesuffix(".json"), false_alarm_rate
        )
        write_atomically(out, bundle.to_bytes())
    return Fitted(out, bundle, observations)


def _path(given: AnyPath | None) -> Path | None:
    return None if given is None else Path(given)
