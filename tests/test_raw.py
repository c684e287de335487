import io

import numpy as np
import pytest
import tifffile

from forensic_cli import ImageError
from forensic_cli.imaging.loader import load_picture

SENSOR = np.full((240, 320), 900, np.uint16)
HEADS = {
    "cr2": b"II*\0\x10\0\0\0CR\2\0",
    "cr3": b"\0\0\0\x18ftypcrx \0\0\0\1crx isom",
    "orf": b"IIRO\x08\0\0\0",
    "rw2": b"IIU\0\x18\0\0\0",
    "raf": b"FUJIFILMCCD-RAW 0201",
}


def tiff_shaped(photo, maker):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        if maker == "pef":  # the sensor's data first
            writer.write(SENSOR, photometric="cfa")
        elif maker == "dng":
            writer.write(photo, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
        else:  # a preview, marked as one or not, with the sensor's data below it
            writer.write(photo, subfiletype=int(maker == "nef"), subifds=1)
            writer.write(SENSOR, photometric="cfa")
    return file.getvalue()


@pytest.mark.parametrize("maker", ["dng", "nef", "arw", "pef", *HEADS])
def test_raw_is_refused_by_name(photo, maker):
    with pytest.raises(ImageError, match="camera RAW is not supported"):
        load_picture(HEADS[maker] + bytes(100) if maker in HEADS else tiff_shaped(photo, maker))


def test_a_raw_file_cut_after_its_preview_is_refused(photo):
    with pytest.raises(ImageError, match="only a preview"):
        load_picture(tiff_shaped(photo, "nef")[: photo.size + 300].ljust(photo.size + 2000, b"\0"))


def test_raw_in_a_folder_is_named(forensic, model, tmp_path):
    (tmp_path / "card").mkdir()
    for suffix, head in HEADS.items():
        (tmp_path / f"card/{suffix}.bin").write_bytes(head + bytes(100))
    (tmp_path / "card/broken.NEF").write_bytes(bytes(100))
    outcome = forensic("detect", "card", "--model", model, "--json")
    assert (outcome.code, len(outcome.records)) == (1, len(HEADS) + 1)
    assert sum("camera RAW" in record["error"] for record in outcome.records) == len(HEADS)
