"""Measure every speed and memory figure of docs/speed.md, on an otherwise idle Linux machine.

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
import psutil
import torch
from timing import seconds
from torch.utils.flop_counter import FlopCounterMode

from forensic_cli import Analyzer
from forensic_cli.detectors.network.views import Viewer
from forensic_cli.imaging.folders import list_folder
from forensic_cli.imaging.loader import as_picture, load_picture
from forensic_cli.imaging.operations import encode, encode_png, resize
from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.device import mixed_precision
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


def networks(pixels, trufor):
    for name, path in shipped_models().items():
        checkpoint = load_checkpoint(path)
        predict = partial(Engine(checkpoint, CPU), Viewer(checkpoint).views(as_picture(pixels)))
        taken = seconds(predict, 15)
        show(f"{name}, network", f"{taken:.3f} s, {trufor / taken:.1f} times as fast as TruFor")
        if name == DEFAULT_MODEL:
            show("  its share of the matrix-multiply rate", share_of_peak(checkpoint, taken))
        if torch.cuda.is_available():
            engine, side = Engine(checkpoint, torch.device("cuda")), checkpoint.description.preprocessing.view_side
            batch = partial(engine, [resize(pixels, (side, side))] * GPU_BATCH)
            show(f"  on {torch.cuda.get_device_name()}", f"{1000 * seconds(batch) / GPU_BATCH:.2f} ms an image")


def share_of_peak(checkpoint, taken):
    side, square = checkpoint.description.preprocessing.view_side, torch.randn(2048, 2048)
    with torch.no_grad(), mixed_precision(CPU):
        with FlopCounterMode(display=False) as counter:
            checkpoint.network(torch.zeros(1, 3, side, side))
        square = square.to((square[:1] @ square).dtype)
        peak = 2 * 2048**3 / seconds(lambda: square @ square)
    rate = counter.get_total_flops() / taken
    return f"{rate / peak:.0%} ({rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s in {square.dtype})"


def pipelines(folder, trufor):
    def from_file_to_mask(analyzer, pattern):
        files = sorted(folder.glob(pattern))
        return statistics.mean(seconds(lambda f=f: encode_png(analyzer.detect(f).mask), 2) for f in files)

    default = Analyzer(device="cpu")
    small, large = from_file_to_mask(default, "small-*"), from_file_to_mask(default, "large-*")
    show("default pipeline, 512×512", f"{small:.3f} s, {trufor / small:.1f} times as fast as TruFor's network")
    show("default pipeline, 12 MP", f"{large:.2f} s, {large / small:.1f} times 512×512")
    show("cue-net-fast pipeline, 512×512", f"{from_file_to_mask(Analyzer('cue-net-fast', 'cpu'), 'small-*'):.3f} s")


def processes(folder):
    commands = [sys.executable, "-c", "import timm"], [*DETECT, folder / "small-0.jpg", "--mask", folder / "m.png"]
    (timm, _), (detect, memory) = np.median([list(map(process, commands)) for _ in range(5)], 0)
    show("start-up", f"{detect:.2f} s, {detect / timm:.2f} of importing timm ({timm:.2f} s); {memory:.2f} GiB")
    for name in SIZES:
        taken, peak = process([*DETECT, folder / f"{name}.jpg", "--mask", folder / "m.png"])
        show(f"a process on {name}", f"{taken:.1f} s, {peak:.2f} GiB")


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

    (folder / "tiny.jpg").write_bytes(encode(load_picture(folder / "small-0.jpg").pixels[:96, :96], "JPEG"))
    many = scan_of(folder, 10_100, [folder / "tiny.jpg"])
    command = [*DETECT, many, "--model", "cue-net-fast", "--output", folder / "scan.jsonl"]
    with psutil.Popen(command, env=USERS_ENVIRONMENT, stdout=subprocess.PIPE) as scan:
        for done, _ in enumerate(scan.stdout, 1):
            if done in (1_000, 10_000):
                resident = sum(each.memory_info().rss for each in (scan, *scan.children()))
                show(f"memory of all processes after {done} files", f"{resident / 2**20:.0f} MiB")


def main(photos, peers_python):
    peers = in_other_environment(peers_python, "peers.py")
    for name, taken in (peers | in_other_environment(peers_python, "runtimes.py")).items():
        show(name, f"{taken:.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_photos(photos, folder)
        networks(load_picture(folder / "small-0.jpg").pixels, peers["TruFor"])
        pipelines(folder, peers["TruFor"])
        processes(folder)
        scans(folder)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
