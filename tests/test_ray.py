import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from containers import zipped
from helpers import save

# Ray's dashboard process probes cloud metadata addresses even with usage reporting off, so it is not started.
HEAD = """
import sys, ray, ray._private.node
ray._private.node.Node.start_api_server = lambda *_, **__: None
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200_000_000, _temp_dir=sys.argv[1])
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""
LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture
def cluster(monkeypatch):
    for name, value in LOOPBACK.items():
        monkeypatch.setenv(name, value)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,  # short enough for Ray's socket names
        subprocess.Popen([sys.executable, "-c", HEAD, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as head,
    ):
        address = head.stdout.readline().decode().strip()
        assert address.startswith("127.0.0.1:")
        yield address, psutil.Process(head.pid)
        head.communicate()


def test_a_scan_on_ray_outlives_a_worker_and_shares_its_results_file(forensic, cluster, model, tmp_path, photo):
    address, head = cluster
    names = [os.path.relpath(save(tmp_path / f"in/{n:02}.png", photo[n : n + 100])) for n in range(48)]
    Path("in/45.zip").write_bytes(zipped({"a.png": Path(names[45]).read_bytes()}))
    names.insert(46, os.path.join("in", "45.zip!/a.png"))
    options = ["--json", "--model", model, "--output", "scan.jsonl", "--resume"]
    local = forensic("detect", *names[:2], *options).records

    command = [sys.executable, "-m", "forensic_cli", "detect", "in", "--ray", address, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as scan:
        lines = [scan.stdout.readline() for _ in range(3)]
        workers = [each for each in head.children(recursive=True) if "ClusterWorker" in " ".join(each.cmdline())]
        max(workers, key=lambda worker: worker.memory_info().rss).kill()
        lines += scan.stdout.readlines()
        assert (scan.wait(), b"Traceback" in scan.stderr.read()) == (0, False)

    records = [json.loads(line) for line in Path("scan.jsonl").read_text().splitlines()]
    assert records == list(map(json.loads, lines))
    assert (records[:2], sorted(record["path"] for record in records)) == (local, names)
    (alone,) = forensic("detect", records[-1]["path"], "--json", "--model", model).records
    assert records[-1]["repeats"]
    assert records[-1] | {"repeats": []} == alone | {
        "score": pytest.approx(alone["score"], abs=1e-5),
        "regions": records[-1]["regions"],
    }


def test_ray_is_never_started_for_the_user(forensic, model, photos):
    assert forensic("detect", photos, "--ray", "local", "--model", model).code == 2
