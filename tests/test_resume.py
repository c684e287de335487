"""`--output` and `--resume`."""

import csv
import json
import os
import random
import re
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from helpers import located, save

from forensic_cli.files import sha256_of
from forensic_cli.imaging.loader import FILE_LIMIT
from forensic_cli.inputs import item
from forensic_cli.scan.destinations import Recorder
from forensic_cli.scan.records import read_records
from forensic_cli.scan.runner import Runner


@pytest.fixture
def scan(forensic, model, tmp_path, photo, monkeypatch):
    """Runs a scan of three photos into scan.jsonl; gives its outcome, with the names that were analysed."""
    for number in range(3):
        save(tmp_path / f"in/{number}.png", photo[number : number + 80, :100])
    analysed, analyse = [], Runner.__call__
    monkeypatch.setattr(Runner, "__call__", lambda self, item: analysed.append(item.name) or analyse(self, item))

    def run(*options, command="detect", folder="in"):
        analysed.clear()
        outcome = forensic(command, folder, "--output", "scan.jsonl", "--model", model, *options)
        outcome.analysed = [Path(name).name for name in analysed]
        return outcome

    return run


def stored():
    return [json.loads(line) for line in Path("scan.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(("cut", "redone"), [(1, []), (2, ["2.png"]), (400, ["2.png"])])
def test_a_torn_last_line_is_made_whole(scan, cut, redone):
    scan()
    whole = Path("scan.jsonl").read_bytes()
    Path("scan.jsonl").write_bytes(whole[:-cut])
    assert scan("--resume").analysed == redone
    assert Path("scan.jsonl").read_bytes() == whole


def test_changed_failed_and_new_files_are_done_and_recorded_once(scan, photo):
    Path("in/3.png").touch()
    scan()
    before = os.stat("in/1.png")
    for name in ("1", "3", "4"):
        save(Path(f"in/{name}.png"), photo[:90, :90])
    os.utime("in/1.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    outcome = scan("--resume", folder="./in/")
    assert (outcome.code, outcome.analysed) == (0, ["1.png", "3.png", "4.png"])
    sizes = sorted((Path(record["path"]).stem, record["width"]) for record in stored())
    assert sizes == [("0", 100), ("1", 90), ("2", 100), ("3", 90), ("4", 90)]


def test_the_result_of_a_file_that_is_gone_stays(scan):
    scan()
    before = stored()
    Path("in/0.png").unlink()
    scan("--resume", folder="in/0.png")
    assert stored() == before


def test_pictures_asked_for_later_are_written(scan):
    scan()
    assert len(scan("--resume", "--out-dir", "out").analysed) == 3
    Path("out/1.png.mask.png").unlink()
    assert scan("--resume", "--out-dir", "out").analysed == ["1.png"]


def test_the_table_the_report_and_the_status_cover_kept_results(scan, make_model):
    accuser = "--model", make_model(-60, -50)
    scan(*accuser)
    assert scan("--resume", "--csv", "all.csv", "--fail-on-forged", *accuser).code == 3
    assert len(Path("all.csv").read_text().splitlines()) == 4
    scan("--resume", "--report", "all.html", *accuser)
    assert Path("all.html").read_text().count('alt="The picture"') == len(stored()) == 3


def test_results_are_never_overwritten_or_mixed(scan, make_model):
    scan("--csv", "a.csv")
    before = Path("scan.jsonl").read_bytes()
    refused = {
        "exists": scan(),
        "another model": scan("--resume", "--model", make_model(1, 2)),
        "made by `detect`": scan("--resume", command="localize"),
        "a.csv exists": scan("--output", "new.jsonl", "--csv", "a.csv"),
        "is an image": scan("--overwrite", "--report", "in/0.png"),
        "different place": scan("--overwrite", "--csv", "./scan.jsonl"),
    }
    assert {why: (outcome.code, why in outcome.err) for why, outcome in refused.items()} == dict.fromkeys(
        refused, (2, True)
    )
    assert scan("--overwrite", "--model", make_model(calibrated=False)).code == 1
    assert Path("scan.jsonl").read_bytes() == before
    assert scan("--overwrite").code == 0
    assert len(stored()) == 3


@pytest.mark.parametrize("content", [b"my notes", b'{"a": 1}\n', b"[1]\n", b"\xff\xfe{\0"])
def test_a_foreign_file_is_not_resumed(scan, content):
    Path("scan.jsonl").write_bytes(content)
    assert (scan("--resume").code, Path("scan.jsonl").read_bytes()) == (2, content)


def test_results_that_an_editor_saved_resume(scan):
    scan()
    Path("scan.jsonl").write_bytes(b"\xef\xbb\xbf" + Path("scan.jsonl").read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    outcome = scan("--resume")
    assert (outcome.code, outcome.analysed) == (0, [])


def test_two_scans_do_not_share_a_file(scan):
    with FileLock(".scan.jsonl.lock"):
        assert "another scan" in scan("--resume").err


SUMMARIES = "--csv", "all.csv", "--report", "all.html"


def rows(name="all.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def cards(name="all.html"):
    return re.findall(r"<summary>.*?</summary>", Path(name).read_text(), re.DOTALL)


def test_a_forged_photo_that_is_deleted_stays_in_the_case(scan, make_model):
    accuser = "--model", make_model(-60, -50)
    for number in (0, 2):
        save(Path(f"in/{number}.png"), np.full((80, 80, 3), number, np.uint8))
    scan(*accuser)
    Path("in/1.png").unlink()
    outcome = scan("--resume", *SUMMARIES, "--fail-on-forged", "--json", *accuser)
    assert (outcome.code, len(outcome.records)) == (3, 3)
    assert [row["verdict"] for row in rows()] == ["no-evidence", "forged", "no-evidence"]
    assert "in/1.png" in cards()[0]
    assert Path("all.html").read_text().count('alt="The picture"') == 2


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unmounted_folder_loses_nothing_and_leaves_no_trace(scan, mount_point_stays):
    scan(*SUMMARIES)
    before = Path("scan.jsonl").read_bytes(), rows(), cards()
    Path("in").rename("away")
    if mount_point_stays:
        Path("in").mkdir()
    assert scan("--resume", *SUMMARIES).code == 1
    assert [row for row in rows() if row["verdict"]] == before[1]
    Path("away").replace("in")
    assert scan("--resume", *SUMMARIES).code == 0
    assert (Path("scan.jsonl").read_bytes(), rows(), cards()) == before


@pytest.mark.parametrize("options", [(), SUMMARIES, ("--out-dir", "out")])
def test_a_position_stays_stored_and_is_shown_only_on_request(scan, photo, options):
    save(Path("in/3.jpg"), photo, exif=located())
    scan("--gps")
    shown = scan("--resume", "--json", *options).out + "".join(path.read_text() for path in Path().glob("all.*"))
    assert "48.858" not in shown
    assert "48.858" in Path("scan.jsonl").read_text()
    again = scan("--resume", "--json", "--gps")
    assert ("48.858" in again.out, again.analysed) == (True, [])


def test_a_position_asked_for_later_is_found(scan, photo):
    save(Path("in/3.jpg"), photo, exif=located())
    scan()
    assert "48.858" in scan("--resume", "--json", "--gps").out


def test_an_interrupted_resume_does_not_shrink_the_table_or_the_report(scan, monkeypatch):
    scan(*SUMMARIES)
    before, add = (rows(), cards()), Recorder.add

    def interrupt(*arguments):
        add(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Recorder, "add", interrupt)
    assert scan("--resume", *SUMMARIES).code == 130
    assert (rows(), cards()) == before


def test_a_file_that_has_become_huge_is_not_hashed(scan, monkeypatch):
    scan()
    os.truncate("in/1.png", 2 * FILE_LIMIT)
    hashed = []
    monkeypatch.setattr(item, "sha256_of", lambda path: hashed.append(path.name) or sha256_of(path))
    assert "too large" in scan("--resume").err
    assert hashed == ["0.png", "2.png"]


@pytest.mark.parametrize("seed", range(5))
def test_a_resumed_scan_equals_an_unbroken_one(scan, photo, monkeypatch, seed):
    rng, versions, add, moments = random.Random(seed), {}, Recorder.add, []
    options = "--json", "--gps", *SUMMARIES

    def write_photo(path):
        top = rng.randrange(80)
        save(path, photo[top : top + 70, :90], exif=located())
        versions[sha256_of(path)] = path.read_bytes()

    def add_and_look(*arguments):
        add(*arguments)
        moments.append({path: path.read_bytes() for path in Path().iterdir() if path.is_file()})

    def kill():
        """Put the files back as they were at some moment of a run, with its last line torn if that was new."""
        before = Path("scan.jsonl").stat().st_size
        moments.clear()
        scan("--resume", *options)
        for path, content in rng.choice(moments).items():
            torn = path.name == "scan.jsonl" and len(content) > before and rng.choice([0, 1, 300])
            path.write_bytes(content[: len(content) - torn])

    for path in Path("in").iterdir():
        write_photo(path)
    monkeypatch.setattr(Recorder, "add", add_and_look)
    scan(*options)
    deleted = {}
    for _ in range(5):
        path = Path(f"in/{rng.randrange(5)}.png")
        if path.exists() and rng.random() < 0.4 and len(os.listdir("in")) > 1:
            for line in read_records(Path("scan.jsonl")):
                if line.record["path"] == str(path):
                    deleted[path] = versions[line.record["sha256"]]
            path.unlink()
        else:
            write_photo(path)
            deleted.pop(path, None)
        rng.choice([kill, kill, lambda: scan("--resume", "--gps"), lambda: None])()

    def everything(outcome):
        lists = outcome.out.splitlines(), *(Path(name).read_text().splitlines() for name in ("scan.jsonl", "all.csv"))
        return outcome.code, cards(), [sorted(each) if deleted else each for each in lists]

    resumed = everything(scan("--resume", *options))
    for path, content in deleted.items():
        path.write_bytes(content)
    assert resumed == everything(scan("--overwrite", *options))
