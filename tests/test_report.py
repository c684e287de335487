import csv
import os
import shutil
import unicodedata
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from containers import zipped
from helpers import GENERATED, box, cloned, located, save, xmp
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
        assert set(noticed) == {Path(path).resolve().as_uri()}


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
        assert suspect.locator(".compare img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 451

        overlaid = suspect.locator(".compare .frame").screenshot()
        suspect.locator("[type=range]").fill("0")
        assert suspect.locator(".compare .frame").screenshot() != overlaid

        page.locator("[type=search]").fill("CLONED")
        assert page.locator(".card:visible").count() == 1
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert suspect.locator(".compare .frame").count() == 2
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.pdf().startswith(b"%PDF")
        assert suspect.locator(".compare .frame").count() == 1


def printed(page):
    """Each sheet's text, and the pixel size and the width in millimetres of each of its pictures."""
    sheets = []
    for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
        images = [each for each in sheet.get_objects() if isinstance(each, pypdfium2.PdfImage)]
        sizes = [
            (each.get_px_size(), 25.4 * each.get_px_size()[0] / each.get_metadata().horizontal_dpi) for each in images
        ]
        sheets.append((sheet.get_textpage().get_text_range(), sizes))
    return sheets


def test_a_case_can_be_filtered_and_filed(forensic, make_model):
    accusing = make_model(inconclusive=-1e4, forged=-1e3)
    rng, name = np.random.default_rng(0), unicodedata.normalize("NFD", "Müller receipt.jpg")
    for number in range(8):  # each of its own width, by which it is known on paper
        save(
            Path("case", f"photo-{number}.jpg" if number else name),
            rng.integers(256, size=(400, 300 + number, 3), dtype=np.uint8),
        )
    save(Path("case/tiny.png"), data.chelsea()[:20, :20])
    save(Path("case/made.jpg"), data.chelsea()[:40, :40], xmp=xmp(f'ext:DigitalSourceType="{GENERATED}"'))
    Path("case/more.zip").write_bytes(zipped({"film.mp4": "x", "empty.jpg": ""}))
    Path("notes.txt").write_text("First line\n</p>Zweite Zeile", encoding="utf-8-sig")
    filing = "--case", 'C-17 "</style>', "--examiner", "Desk 4", "--notes", "notes.txt"
    records = forensic(
        "detect", "case", "--report", "r.html", "--json", "--metadata", "--model", accusing, *filing
    ).records
    with browsed("r.html") as page:
        assert page.locator("#notes").inner_text() == "First line\n</p>Zweite Zeile"
        assert "forensic detect case --report r.html" in page.locator("header").inner_text()
        assert records[0]["bundle"]["sha256"] in page.locator("header").inner_text()
        assert page.locator(".tile").count() == 9
        unread = page.locator("#not-analysed").inner_text()
        assert all(text in unread for text in ("empty.jpg", "the file is empty", "film.mp4", "a video"))

        sheets = printed(page)
        whole = "".join(text for text, _ in sheets)
        assert all(record["sha256"] in whole for record in records)
        for number, (text, pictures) in enumerate(sheets, 1):
            assert f"Page {number} of {len(sheets)}" in text
            assert 'C-17 "</style>' in text
            assert "photo-" in text or "receipt" in text or "made.jpg" in text or not pictures
        widths = [size[0] for _, pictures in sheets for size, mm in pictures if size[1] == 400 and mm > 70]
        assert set(widths) == set(range(300, 308))

        def shown():
            return page.locator(".card:visible .name").all_inner_texts()

        page.locator("[type=search]").fill("müller receipt ")
        assert shown() == [os.path.join("case", name)]
        assert "1 of 11 shown" in printed(page)[0][0]
        page.locator("[type=search]").fill("nothing")
        assert "No file matches" in page.locator("#shown").inner_text()
        page.locator("[type=search]").fill("")
        page.get_by_label("declares AI: 1").check()
        page.get_by_label("too small or flat to judge: 1").check()
        assert [Path(each).name for each in shown()] == ["made.jpg", "tiny.png"]
        page.goto("about:blank")
        page.go_back()
        page.wait_for_timeout(100)
        assert len(shown()) == (2 if page.get_by_label("declares AI: 1").is_checked() else 11)

        page.set_viewport_size({"width": 360, "height": 700})
        page.locator(".tile:visible").first.click()
        assert page.locator(".card[open] .findings").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_small_region_is_shown_pixel_for_pixel_and_zooms(forensic):
    part = cloned(data.chelsea(), box((300, 451), 70, 120, 90, 90), (203, 85))[0]
    save(Path("a.png"), np.pad(part, ((1500, 500), (2000, 900), (0, 0))))
    (record,) = forensic("detect", "a.png", "--region", "2000,1500,2451,1800", "--report", "r.html", "--json").records
    with browsed("r.html") as page:
        region, source = page.locator(".close-up").all()[:2]
        assert "x {0}-{2}, y {1}-{3}".format(*record["regions"][0]["box"]) in region.inner_text()
        assert source.inner_text().startswith(("Its source", "Its twin"))
        natural = region.locator("img").evaluate("image => image.naturalWidth")
        assert region.locator("img").bounding_box()["width"] == natural > 90
        region.locator("img").click()
        page.locator("#zoom input").fill("2")
        assert page.locator("#zoom img").bounding_box()["width"] == 4 * natural


def test_notes_are_never_lost_or_garbled(forensic, model, photo):
    save(Path("a.png"), photo)
    Path("notes.txt").write_text("Grüße", encoding="utf-16")
    scan = "detect", "a.png", "--model", model, "--output", "s.jsonl", "--report", "s.html"
    assert "UTF-8" in forensic(*scan, "--notes", "notes.txt").err
    assert forensic(*scan[:4], "--case", "7").code == 2
    Path("notes.txt").write_text("Grüße", encoding="utf-8")
    assert forensic(*scan, "--notes", "notes.txt").code == 0
    assert forensic("report", "s.jsonl").code == 2
    assert forensic("report", "s.jsonl", "--notes", "notes.txt", "--report", "notes.txt", "--overwrite").code == 2
    assert "Grüße" in Path("s.html").read_text(encoding="utf-8")
    assert forensic("report", "s.jsonl", "--notes", "notes.txt").code == 0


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
