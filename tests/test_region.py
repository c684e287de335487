from pathlib import Path

import numpy as np
import pytest
from helpers import box, cloned, read, save
from PIL import Image
from PIL.ExifTags import Base
from skimage import data

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import as_stored, encode
from forensic_cli.pipeline.padding import part_to_analyse


def test_a_region_is_analysed_as_a_picture_of_its_own_and_marked_in_place(forensic):
    part = cloned(data.chelsea(), box((300, 451), 70, 120, 90, 90), (203, 85))[0]
    save(Path("part.png"), part)
    save(Path("whole.png"), np.pad(part, ((700, 500), (900, 600), (0, 0))))
    alone = forensic("detect", "part.png", "--mask", "part-mask.png", "--json").records[0]
    within = forensic("detect", "whole.png", "--region", "900,700,1351,1000", "--mask", "m.png", "--json").records[0]
    assert (within["verdict"], within["score"], within["width"]) == ("forged", alone["score"], 1951)
    assert within["regions"][0]["box"] == np.add(alone["regions"][0]["box"], [900, 700] * 2).tolist()
    assert within["copies"][0]["source"] == np.add(alone["copies"][0]["source"], [900, 700] * 2).tolist()
    assert np.array_equal(read(Path("m.png")), np.pad(read(Path("part-mask.png")), ((700, 500), (900, 600))))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_s_region_begins_on_its_block_grid(orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    picture = load_picture(encode(data.chelsea(), "JPEG", exif=exif))
    left, top, right, bottom = part = part_to_analyse(picture, (21, 35, 190, 230))
    stored = as_stored(box(picture.pixels.shape[:2], top, left, bottom - top, right - left), orientation)
    assert (np.argwhere(stored)[0] % 8).tolist() == [0, 0]
    assert part == pytest.approx((21, 35, 190, 230), abs=7)


def test_a_region_comes_with_its_caveat_or_is_refused(forensic, model, photo):
    save(Path("a.png"), photo)

    def detect(region, *options):
        return forensic("detect", "a.png", "--region", region, "--model", model, *options)

    shown = detect("10, 10, 999, 999", "--output", "s.jsonl").out
    assert "only x 10-240, y 10-160 was analysed. The false-alarm rate is for whole pictures" in shown
    assert "another --region" in detect("0,0,99,99", "--output", "s.jsonl", "--resume").err
    assert [detect(region).code for region in ("1,2,3", "50,50,20,90", "0.1,0.1,0.5,0.5")] == [2] * 3
    assert "holds nothing of this 240×160 picture" in detect("300,0,400,90").err
