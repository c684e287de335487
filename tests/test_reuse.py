import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from containers import zipped
from helpers import box, cloned, save
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage import data

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode
from forensic_cli.reuse.confirmation import confirm
from forensic_cli.reuse.sketch import sketch_of
from forensic_cli.reuse.store import FILE, Store

PHOTOS = {name: getattr(data, name)() for name in ("astronaut", "chelsea", "coffee", "rocket")}
CUP = Image.fromarray(PHOTOS["coffee"])


@pytest.fixture
def indexed(forensic):
    for name, pixels in PHOTOS.items():
        save(Path(f"old/{name}.jpg"), pixels, quality=92)
    assert forensic("index", "old", "--index", "index").err == "4 added\n"


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).text(
        (20, 330), "CLAIM 4711", "white", ImageFont.load_default(60), stroke_width=2, stroke_fill="black"
    )
    return image


def sketched(pixels, quality=85):
    return sketch_of(load_picture(encode(np.asarray(pixels), "JPEG", quality=quality)))


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (CUP.crop((200, 100, 580, 352)), {"of_original": 0.4, "of_suspect": 1, "scale": 1}),
        (CUP.resize((240, 160), Image.Resampling.LANCZOS), {"of_original": 1, "scale": 0.4}),
        (ImageOps.mirror(CUP), {"mirrored": True, "turn": 0}),
        (CUP.rotate(-90, expand=True), {"mirrored": False, "turn": 90}),
        (ImageOps.mirror(CUP).rotate(17, Image.Resampling.BICUBIC, expand=True), {"mirrored": True, "turn": -17}),
        (captioned(CUP), {"of_original": 1}),
    ],
)
def test_a_copy_is_found_with_how_it_overlaps(forensic, indexed, copy, expected):
    copy.save("new.jpg", quality=65)
    (match,) = forensic("search", "new.jpg", "--index", "index", "--json").records[0]["matches"]
    assert (match["path"], match["sha256"]) == (
        os.path.join("old", "coffee.jpg"),
        load_picture(Path("old/coffee.jpg")).sha256,
    )
    assert {key: match["overlap"][key] for key in expected} == pytest.approx(
        expected, abs=0.11 if "turn" in expected else 0.02
    )


def test_two_shots_of_one_scene_are_no_copies():
    left, right, _ = data.stereo_motorcycle()
    assert confirm(sketched(left), sketched(right)) is None
    height, width = left.shape[:2]
    a_step_aside = np.array([[1, 0, 0], [0, 1, 0], [1e-5, 0, 1]])
    assert confirm(sketched(left), sketched(cv2.warpPerspective(left, a_step_aside, (width, height)))) is None
    assert confirm(sketched(left), sketched(left[20:, 30:], 50)) is not None


def receipt(date, amounts):
    image = Image.new("RGB", (500, 800), "white")
    lines = [
        "CORNER GROCERY",
        "12 Station Road",
        "Tel 0100 000 000",
        "",
        f"Date {date}",
        "",
        "Bread",
        "Milk",
        "Apples",
        "",
        "TOTAL",
    ]
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(28)
    for number, line in enumerate([*lines, "", "Thank you for shopping", "Keep this for your records"]):
        draw.text((30, 30 + 50 * number), line, "black", font)
    for number, amount in zip((6, 7, 8, 10), amounts, strict=True):
        draw.text((380, 30 + 50 * number), amount, "black", font)
    return image


def on_a_table(page):
    table = np.dstack([data.grass()] * 3).repeat(2, 0).repeat(2, 1) // 2
    table[100:900, 250:750] = np.asarray(page) * np.linspace(0.7, 1, 800)[:, None, None]
    return table


@pytest.mark.parametrize("shown", [np.asarray, on_a_table])
def test_two_receipts_of_one_shop_are_no_copies_but_an_edited_one_is(shown):
    known = sketched(shown(receipt("03.05.2024", ("2.10", "1.15", "3.40", "6.65"))))
    assert confirm(known, sketched(shown(receipt("21.06.2024", ("2.10", "1.15", "4.85", "8.10"))))) is None
    assert confirm(known, sketched(shown(receipt("03.05.2024", ("2.10", "1.15", "3.40", "9.65"))))) is not None


def test_the_index_grows_and_forgets(forensic, indexed):
    Path("old/claim.zip").write_bytes(zipped({"same.jpg": Path("old/coffee.jpg").read_bytes(), "bad.jpg": "x"}))
    again = forensic("index", "old", "--index", "index", "--workers", "1")
    assert (again.code, again.err.splitlines()[-1]) == (1, "1 added, 1 failed, 4 known")
    assert forensic("search", "old/coffee.jpg", "--index", "index").out.count("the very same file") == 2
    preview = sketch_of(load_picture(Path("old/coffee.jpg"))).preview[-600:-300]
    assert preview in Path("index", FILE).read_bytes()
    assert forensic("index", "old/coffee.jpg", "--index", "index", "--forget").err == "1 taken out\n"
    assert forensic("search", "old/coffee.jpg", "--index", "index").out.startswith("no match")
    assert preview not in Path("index", FILE).read_bytes()


def test_a_kill_within_a_picture_leaves_the_others_whole(forensic, indexed):
    CUP.rotate(180).save("new.jpg")
    dying = (
        "import os, sys; from forensic_cli.reuse import store; from forensic_cli.cli.main import run;"
        "store._words = lambda *_: os._exit(9); sys.argv[1:] = 'index new.jpg --index index'.split(); run()"
    )
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    assert len(forensic("search", "new.jpg", "--index", "index", "--json").records[0]["matches"]) == 1
    assert forensic("index", "old", "new.jpg", "--index", "index").err == "1 added, 4 known\n"


def test_a_bad_index_is_refused_and_left_alone(forensic, indexed):
    assert "there is no index in old" in forensic("search", "old", "--index", "old").err
    assert forensic("detect", "old", "--index", "missing").code == 2
    with Store(Path("index"), write=True) as store:
        store.database.execute("PRAGMA user_version = 2")
    os.mkdir("foreign")
    sqlite3.connect(f"foreign/{FILE}").execute("CREATE TABLE theirs (x)").connection.close()
    Path("old", FILE).write_text("no database at all, " * 20)
    for folder, why in (("index", "has format 2"), ("foreign", "not an index"), ("old", "not a database")):
        before = Path(folder, FILE).read_bytes()
        assert why in forensic("index", "old/coffee.jpg", "--index", folder).err
        assert Path(folder, FILE).read_bytes() == before


def test_format_1_stays_readable():
    """Stored codes are useless once the features change, which therefore needs a new format and a migration."""
    stored = np.array(json.loads(Path(__file__).with_name("index-1-codes.json").read_text()), np.uint64)
    codes = sketch_of(load_picture(encode(PHOTOS["coffee"], "PNG"))).features.codes
    assert (np.bitwise_count(stored[:, None] ^ codes).min(1) <= 3).mean() > 0.8


def test_detect_shows_a_match_and_what_changed_beside_the_verdict(forensic, model, indexed):
    edited, truth = cloned(PHOTOS["coffee"], box((400, 600), 60, 250, 80, 80), (-200, 200))
    save(Path("new.jpg"), edited, quality=80)
    arguments = "detect", "new.jpg", "old/rocket.jpg", "--index", "index", "--json", "--model", model
    new, itself = forensic(*arguments, "--report", "r.html").records
    assert (new["score"], itself["matches"]) == (forensic(*arguments[:2], *arguments[5:]).records[0]["score"], [])
    comparison = new["matches"][0]["comparison"]
    assert (comparison["against"], comparison["changed_share"]) == ("file", pytest.approx(truth.mean(), rel=0.15))
    assert 'alt="In the index"' in Path("r.html").read_text()
    os.remove("old/coffee.jpg")
    comparison = forensic(*arguments).records[0]["matches"][0]["comparison"]
    assert (comparison["against"], comparison["regions"][0]["box"]) == (
        "preview",
        pytest.approx([50, 260, 130, 340], abs=8),
    )


def test_a_scan_groups_its_own_copies_even_when_resumed(forensic, model):
    def repeats(*options):
        records = forensic("detect", "case", "--json", "--model", model, *options).records
        return {
            Path(r["path"]).name: [Path(match["path"]).name for match in r["repeats"]] for r in records if r["repeats"]
        }

    save(Path("case/b.jpg"), PHOTOS["coffee"])
    save(Path("case/c.jpg"), PHOTOS["chelsea"])
    assert repeats("--output", "s.jsonl") == {}
    ImageOps.mirror(CUP).crop((50, 50, 500, 400)).save("case/a.jpg")
    assert repeats("--output", "s.jsonl", "--resume") == {"a.jpg": ["b.jpg"]}
    Image.fromarray(PHOTOS["chelsea"]).resize((300, 200)).save("case/d.jpg")
    assert repeats("--output", "s.jsonl", "--resume") == {"a.jpg": ["b.jpg"], "d.jpg": ["c.jpg"]}
    assert (repeats(), repeats("--no-repeats")) == ({"b.jpg": ["a.jpg"], "d.jpg": ["c.jpg"]}, {})
    forensic("report", "s.jsonl")
    assert Path("s.html").read_text().count('data-tags="reused"') == 4


def test_pictures_without_landmarks_match_only_their_own_bytes(forensic):
    for name, size in {"flat": (300, 200), "other": (310, 200), "dot": (1, 1), "line": (3000, 1)}.items():
        Image.new("RGB", size, "grey").save(f"{name}.png")
    assert forensic("index", ".", "--index", "index").code == 0
    assert [len(record["matches"]) for record in forensic("search", ".", "--index", "index", "--json").records] == [
        1
    ] * 4
