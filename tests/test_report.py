import csv
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import box, cloned, located, save
from PIL import ExifTags
from playwright.sync_api import sync_playwright
from skimage import data

HOSTILE = "=1+1<img src=x onerror=document.title='run'>\x1b[2J"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def case(tmp_path):
    exif = located()
    exif[ExifTags.Base.Software] = HOSTILE
    save(tmp_path / f"{HOSTILE}.jpg", data.chelsea(), exif=exif, quality=90)
    save(tmp_path / "z-cloned.png", cloned(data.chelsea(), box((300, 451), 70, 120, 90, 90), (203, 85))[0])
    (tmp_path / "broken.jpg").touch()
    return sorted(os.listdir(tmp_path))


@contextmanager
def browsed(path):
    """The page, which must ask for nothing and raise nothing."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page, noticed = browser.new_page(), []
        page.on("request", lambda request: request.url.startswith("data:") or noticed.append(request.url))
        page.on("pageerror", lambda error: noticed.append(error))
        page.on("console", lambda message: noticed.append(message.text))
        page.goto(Path(path).resolve().as_uri())
        yield page
        assert noticed == [Path(path).resolve().as_uri()]


def test_the_page_in_a_browser(forensic, case):
    records = forensic("detect", *case, "--report", "case.html", "--json").records
    with browsed("case.html") as page:
        assert page.locator("summary .verdict").all_inner_texts() == ["forged", "no evidence", "not analysed"]
        assert page.title() != "run"
        assert page.locator(".card").nth(1).inner_text().count(HOSTILE.replace("\x1b", "\\x1b")) == 2
        suspect = page.locator(".card").first
        assert records[-1]["sha256"] in suspect.inner_text()
        assert records[-1]["model"]["sha256"] in page.locator("header").inner_text()
        assert suspect.locator(".arrow").count() == 1
        assert suspect.locator(".frame img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 451

        overlaid = suspect.locator(".frame").screenshot()
        suspect.locator("[type=range]").fill("0")
        assert suspect.locator(".frame").screenshot() != overlaid

        page.locator("[type=search]").fill("CLONED")
        assert page.locator(".card:visible").count() == 1
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert suspect.locator(".frame").count() == 2
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.pdf().startswith(b"%PDF")
        assert suspect.locator(".frame").count() == 1


def test_gps_is_left_out_unless_asked_for(forensic, model, case):
    def everything(*options):
        files = "--report", "r.html", "--csv", "r.csv", "--overwrite"
        outcome = forensic("detect", f"{HOSTILE}.jpg", *files, "--json", "--model", model, *options)
        return [outcome.out, Path("r.html").read_text(), Path("r.csv").read_text()]

    assert ["48.858" in text for text in everything()] == [False] * 3
    assert ["48.858" in text for text in everything("--gps")] == [True] * 3


def test_the_table_has_a_row_per_file_and_no_formulas(forensic, case):
    records = forensic("detect", *case, "--csv", "case.csv", "--json").records
    with open("case.csv", newline="") as file:
        hostile, broken, forged = csv.DictReader(file)
    assert (hostile["path"], hostile["software"]) == (f"'{HOSTILE}.jpg", f"'{HOSTILE}")
    assert (broken["verdict"], broken["error"]) == ("", "the file is empty")
    assert (forged["verdict"], forged["copy-move"], float(forged["score"])) == ("forged", "found", records[2]["score"])


def test_metadata_stays_text_on_the_terminal(forensic, model, case):
    assert "Software: " + HOSTILE.replace("\x1b", "\\x1b") in forensic("detect", f"{HOSTILE}.jpg", "--model", model).out
