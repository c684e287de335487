"""`--output` and `--resume`."""

import json
import os
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import save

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
