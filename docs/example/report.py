"""Make docs/report.jpg from scikit-image's CC0 photos. Needs Chromium."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright
from skimage import data

DOCS = Path(__file__).resolve().parents[1]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    (claim := Path(folder, "claim")).mkdir()
    cup = Image.fromarray(data.coffee())
    cup.paste(cup.crop((320, 230, 420, 330)), (60, 260))
    cup.save(claim / "spoon.jpg", quality=92)
    shutil.copy(DOCS / "example/edited.jpg", claim / "cat.jpg")
    ImageOps.mirror(Image.fromarray(data.chelsea())).save(claim / "survey.pdf")
    scan = "detect", "claim", "--report", "claim.html", "--case", "2027-0042"
    subprocess.run([sys.executable, "-m", "forensic_cli", *scan], cwd=folder, check=True)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.set_viewport_size({"width": 1000, "height": 1560})
    page.goto(Path(folder, "claim.html").as_uri())
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(DOCS / "report.jpg", quality=80)
