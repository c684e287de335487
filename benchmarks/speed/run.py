"""Measure every speed and memory figure of docs/results.md, on an otherwise idle Linux machine.

usage: python benchmarks/speed/run.py PHOTOS PEERS_PYTHON

PHOTOS holds camera originals, six of them of 12 megapixels or more.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"))

import numpy as np
import torch
from timing import seconds

from forensic_cli import Analyzer
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import as_picture, load_picture
from forensic_cli.imaging.operations import encode, encode_png, resize
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.engine import GPU_BATCH, Engine
from forensic_cli.models.shipped import DEFAULT_MODEL, shipped_models

HERE = Path(__file__).parent
CPU = torch.device("cpu")
DETECT = [sys.executable, "-m", "forensic_cli", "detect", "--device", "cpu", "--json"]
USERS_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.endswith(("_THREADS", "_NUM"))}
SIZES = {"33 MP": (4960, 6640), "200 MP": (12240, 16320)}


def show(name, value):
    print(f"{name}: {value}", flush=True)


def process(command):
    """Seconds, and the peak of resident memory in GiB."""
    start = time.perf_counter()
    # Through a small process, since a child's peak starts from its parent's size.
    measure = "import os,sys;print(os.wait4(os.spawnv(os.P_NOWAIT,sys.argv[1],sys.argv[1:]),0)[2].ru_maxrss)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *command], env=USERS_ENVIRONMENT, stdout=subprocess.PIPE
    )
    *records, peak = done.stdout.splitlines()
    if "detect" in command and not (records and all(json.loads(record)["verdict"] for record in records)):
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, int(peak) / 2**20


def write_photos(photos, folder):
    """The same scenes at 512×512 and, as the camera's own pixels, at 12 MP."""
    pictures = (load_picture(path).pixels for path in list_folder(photos).images)
    wide = (pixels.swapaxes(0, 1) if pixels.shape[0] > pixels.shape[1] else pixels for pixels in pictures)
    large = (pixels[:3000, :4000].copy() for pixels in wide if pixels.shape[0] >= 3000 and pixels.shape[1] >= 4000)
    for number in range(6):
        pixels = next(large)
        (folder / f"large-{number}.jpg").write_bytes(encode(pixels, "JPEG", quality=92))
        (folder / f"small-{number}.jpg").write_bytes(encode(resize(pixels[:, :3000], (512, 512)), "JPEG", quality=92))
    for name, shape in SIZES.items():
        (folder / f"{name}.jpg").write_bytes(encode(resize(pixels, shape), "JPEG", quality=92))


def in_other_environment(python, script):
    return json.loads(subprocess.run([python, HERE / script], stdout=subprocess.PIPE, check=True).stdout)


def networks(pixels):
    for name, path in shipped_models().items():
        checkpoint = load_checkpoint(path)
        views = Viewer(checkpoint).views(as_picture(pixels))
        show(f"{name}, network", f"{seconds(partial(Engine(checkpoint, CPU), views), 15):.3f} s")
        if torch.cuda.is_available():
            batch = partial(Engine(checkpoint, torch.device("cuda")), views * GPU_BATCH)
            show(f"  on {torch.cuda.get_device_name()}", f"{1000 * seconds(batch) / GPU_BATCH:.2f} ms an image")


def pipelines(folder, trufor):
    def from_file_to_mask(model, size, precision=""):
        os.environ["FORENSIC_PRECISION"] = precision
        analyzer, files = Analyzer(model, "cpu"), sorted(folder.glob(f"{size}-*"))
        taken = statistics.mean(seconds(lambda f=f: encode_png(analyzer.detect(f).mask), 3) for f in files)
        show(f"{model} {precision}, {size}", f"{taken:.3f} s, {trufor / taken:.1f} times as fast as TruFor's network")

    for precision in ("float32", "int8", ""):
        from_file_to_mask(DEFAULT_MODEL, "small", precision)
    from_file_to_mask(DEFAULT_MODEL, "large")
    from_file_to_mask("cue-net-fast", "small")


def processes(folder):
    for name, runs in (("small-0", 5), *((name, 1) for name in SIZES)):
        command = [*DETECT, folder / f"{name}.jpg", "--mask", folder / "m.png"]
        taken, peak = np.median([process(command) for _ in range(runs)], 0)
        show(f"a process on {name}", f"{taken:.2f} s, {peak:.2f} GiB")
    show("importing torch alone", f"{min(process([sys.executable, '-c', 'import torch'])[0] for _ in range(3)):.2f} s")


def scan_of(folder, count, sources):
    (folder / str(count)).mkdir()
    for number in range(count):
        os.link(sources[number % len(sources)], folder / str(count) / f"{number:05}.jpg")
    return folder / str(count)


def scans(folder):
    photos, cores = scan_of(folder, 120, sorted(folder.glob("small-*"))), sorted(os.sched_getaffinity(0))
    taken = []
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        taken.append(process([*DETECT, photos])[0])
    os.sched_setaffinity(0, cores)
    show(
        "a scan of 120 photos",
        f"{taken[0]:.1f} s on one core, {taken[1]:.1f} s on two: {taken[0] / taken[1]:.2f} times",
    )


def main(photos, peers_python):
    peers = in_other_environment(peers_python, "peers.py")
    for name, taken in peers.items():
        show(name, f"{taken:.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_photos(photos, folder)
        networks(load_picture(folder / "small-0.jpg").pixels)
        pipelines(folder, peers["TruFor"])
        processes(folder)
        scans(folder)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
