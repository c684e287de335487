"""Scans with workers, and all the ways in which they can end."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path, PureWindowsPath

import psutil
import pytest
from helpers import save

from forensic_cli.errors import UsageError
from forensic_cli.imaging import loader
from forensic_cli.inputs.discovery import Inputs
from forensic_cli.inputs.file_list import read_names
from forensic_cli.inputs.item import Input
from forensic_cli.inputs.mirror import Mirror
from forensic_cli.parallel import ParallelMap
from forensic_cli.pipeline.batcher import Batcher
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.scan.job import Job
from forensic_cli.scan.outputs import OutputPlan
from forensic_cli.scan.runner import Runner

COUNT = 40
NAMES = [f"in/{number:02}.png" for number in range(COUNT)]


@pytest.fixture
def folder(tmp_path, photo, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(NAMES):
        save(tmp_path / name, photo[number : number + 100, :140])


@pytest.fixture
def start(folder, model):
    started = []

    def launch(*arguments, **options):
        command = [sys.executable, "-m", "forensic_cli", "detect", "--json", "--model", model, "--workers", "2"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([*command, *arguments], **pipes, **options))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


def stored():
    return [json.loads(line)["path"] for line in Path("scan.jsonl").read_text().splitlines()]


def test_a_killed_scan_resumes_and_leaves_no_workers(start):
    scan = start("in", "--output", "scan.jsonl")
    scan.stdout.readline()
    workers = psutil.Process(scan.pid).children()
    scan.kill()
    assert scan.communicate(timeout=60)[1] == b""  # returns once the workers, too, have let go of stderr
    assert len(workers) == 2
    again = start("in", "--output", "scan.jsonl", "--resume")
    assert b"kept from before" in again.communicate()[1]
    assert (again.returncode, sorted(stored())) == (0, NAMES)


def test_results_stream_and_a_dead_worker_costs_nothing(start):
    scan = start("--files-from", "-")
    scan.stdin.write(f"{NAMES[0]}\0".encode())
    scan.stdin.flush()
    first = json.loads(scan.stdout.readline())
    psutil.Process(scan.pid).children()[0].kill()
    out, _ = scan.communicate("\0".join(NAMES).encode())
    records = [first, *map(json.loads, out.splitlines())]
    assert (scan.returncode, [record["path"] for record in records]) == (0, NAMES)


@pytest.fixture
def interruptible():
    """A shell's `&` starts pytest with Ctrl-C ignored, which its children would inherit."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize(("ending", "status"), [("ctrl-c", 130), ("closed pipe", 141)])
def test_an_early_end_is_clean_and_keeps_what_is_finished(start, ending, status):
    files = "--output", "scan.jsonl", "--csv", "scan.csv", "--report", "scan.html"
    scan = start("in", "--files-from", "-", *files, start_new_session=True)  # the open list keeps it from finishing
    first = json.loads(scan.stdout.readline())
    os.killpg(scan.pid, signal.SIGINT) if ending == "ctrl-c" else scan.stdout.close()
    assert scan.wait(60) == status
    assert b"Traceback" not in scan.stderr.read()
    assert stored()[0] == first["path"]
    assert len(Path("scan.csv").read_text().splitlines()) == len(stored()) + 1
    assert "stopped early" in Path("scan.html").read_text()


def test_a_full_disk_leaves_whole_lines(start):
    scan = start(
        "in", "--output", "scan.jsonl", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000,) * 2)
    )
    out, err = scan.communicate()
    assert (scan.returncode, err.decode().strip()) == (1, "error: cannot write scan.jsonl: file too large")
    assert stored() == [json.loads(line)["path"] for line in out.splitlines()] != []


@pytest.fixture
def job(model):
    return Job("detect", str(model), open_kit(model), "cpu", OutputPlan({}, None))


def test_workers_that_share_one_network_give_the_same_records(folder, job):
    runner, items = Runner(job), [Input(name, Path(name)) for name in NAMES[:8]]
    with ParallelMap(partial(Runner, job), job.failure, workers=2, serve=Batcher(job.kit, "cpu")) as analyse:
        for outcome, item in zip(analyse(items), items, strict=True):
            shared, alone = outcome.record, runner(item).record
            assert shared["score"] == pytest.approx(alone["score"], abs=1e-5)
            assert (shared["sha256"], shared["evidence"]) == (alone["sha256"], alone["evidence"])


def test_a_name_that_the_terminal_cannot_encode_is_spelt_out(model, tmp_path, photo):
    command = [sys.executable, "-m", "forensic_cli", "detect", save(tmp_path / "фото é.png", photo), "--model", model]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert "\\u0444\\u043e\\u0442\\u043e é.png" in done.stdout.decode("cp1252")


@pytest.mark.parametrize("typed", [True, False])
def test_namesakes_on_several_drives_get_their_own_places(typed):
    files = [PureWindowsPath(drive, "p/a.jpg") for drive in ("C:/", "D:/", "E:/", "//nas/one/", "//nas/two/")]
    mirror = Mirror([file.parent for file in files] if typed else [], PureWindowsPath("E:/p"))
    assert ["/".join(mirror.place(file)) for file in files] == [
        "(root)/C/p/a.jpg",
        "(root)/D/p/a.jpg",
        "a.jpg",
        "(root)/nas/one/p/a.jpg",
        "(root)/nas/two/p/a.jpg",
    ]


def test_endless_input_is_refused(forensic, model, monkeypatch):
    monkeypatch.setattr(loader, "FILE_LIMIT", 1000)
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        pipe = f"/dev/fd/{endless.stdout.fileno()}"
        outcome = forensic("detect", "-", pipe, "--json", "--model", model, stdin=bytes(2000))
    assert (outcome.code, [record["error"][:9] for record in outcome.records]) == (1, ["too large"] * 2)


def test_a_model_that_will_not_load_is_one_error(forensic, folder, make_model):
    outcome = forensic("detect", "in", "--model", make_model(calibrated=False))
    assert (outcome.code, outcome.out, outcome.err.count("error")) == (1, "", 1)


def test_found_and_listed_files_come_once_and_others_are_counted(folder, monkeypatch):
    Path("in/notes.txt").write_text("notes")
    Path("in/locked").mkdir()
    Path("in/loop").symlink_to(".")
    scandir = os.scandir

    def refusing(path):
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    inputs = Inputs([], ["in", "./in/00.png", "in/notes.txt", "in/locked", "gone.txt"], lambda _: False)
    found = {item.name: item.problem for item in inputs}
    assert found == dict.fromkeys([*NAMES, "gone.txt"]) | {"in/locked": "cannot list the folder: permission denied"}
    assert inputs.skipped.total() == 1


@pytest.mark.parametrize(
    "content", [b"a b\n\xc3\xa9\n", b"\xef\xbb\xbfa b\r\n\r\n\xc3\xa9", b"a b\0\xc3\xa9\0", b"a b\r\xc3\xa9\r"]
)
def test_lists_as_people_save_them(content):
    assert list(read_names(io.BytesIO(content))) == ["a b", "é"]


def test_spaces_and_quotes_around_a_listed_name_go_unless_they_are_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b", "c", "c "):
        Path(name).touch()
    assert list(read_names(io.BytesIO(b' a \r\n"b"\nc \ngone \n'))) == ["a", "b", "c ", "gone "]


def test_a_name_with_a_line_break_survives_nul_separation():
    assert list(read_names(io.BytesIO(b"a\nb\0c\0"))) == ["a\nb", "c"]


def test_a_utf_16_list_is_named():
    with pytest.raises(UsageError, match="UTF-16"):
        list(read_names(io.BytesIO("a\r\n".encode("utf-16"))))


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_between_two_files_leaves_the_record_in_both(forensic, model, photos, monkeypatch):
    from forensic_cli.outputs.table import TableFile

    add = TableFile.add

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        add(*arguments)

    monkeypatch.setattr(TableFile, "add", interrupted)
    files = "--output", "scan.jsonl", "--csv", "scan.csv"
    assert forensic("detect", *sorted(photos.iterdir())[:2], "--model", model, *files).code == 130
    assert len(stored()) == len(Path("scan.csv").read_text().splitlines()[1:]) == 1
