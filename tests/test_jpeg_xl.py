import hashlib
from base64 import b64decode

import imagecodecs
import numpy as np
import pytest
from helpers import difference
from PIL import Image

from forensic_cli import ImageError
from forensic_cli.detectors.interface import NotApplicable, Setup, Subject
from forensic_cli.detectors.jpeg_grid import JpegGrid
from forensic_cli.imaging.jpeg_xl_header import read_header
from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode

# Made with cjxl, since imagecodecs writes no colour descriptions or animations.
# A grey ramp from 0 to 126, lossy, with an ICC profile near sRGB:
WITH_PROFILE = b64decode(
    "/woDDkjhrWFACs0D8PY69NsExxzSaR5X0qavbb7ULBttYta22OCUOeUoO79ZdFAQpIQrs27MK1NitTdKVqvV1igHkHW0dUaArzinZjA5cYUCAAP+"
    "Lyyt+JrBUteJXbadlTwUChStTWWlbzPV5bf7/pLxo7qQbR3fAkdfYXNlU09R6bICa2fLAk1lS0tZc+i9V8anKultjKUCnPrNnz/5LU/0JBC/kfz5"
    "0wfKnz9+R3C0Cw0+1r4NQXF0OBqBkjzwvgXoLSEoZoFsGWAzLMejMz3vgs4zwVszuNIorNwcRZVt+XAAJMoKUu4gExPCdAM1mo+LHAASiACYAb/K"
    "KAEAUKEyyrjBy7meLz90WEzbuM7QVtsWliSKjGOTdAKHJJEYqdsEHpQqiY65/BoQFRH0NeLlOF/t5ycLAAAAABlKbxQAoEIK3O0oljEyBoMqhfAE"
    "6FNsPTgAaJhTYstK6IBAAQ=="
)
# 203 nits in PQ:
HDR_WHITE = b64decode("/wpBBBCQR484HAAAAAACCAIBAFQASxiLFcJJQV4gAoAoAAAAAAAAAAAA")
# Frames of the levels 10, 90 and 200:
ANIMATION = b64decode(
    "/wpBBAMIKC4JCAKSCQAAUABLGIsVQqnQC0QAkAAAAAAAAAAAAAgCkgkAAFQASxiLFcJBAV4gAoA0AAAAAAAAAAAACAKSBQBUAEsYixXCSUFeIAKA"
    "kAAAAAAAAAAAAA=="
)


def jxl(values, **options):
    return bytes(imagecodecs.jpegxl_encode(np.ascontiguousarray(values), effort=2, numthreads=1, **options))


def box(name, body):
    return (len(body) + 8).to_bytes(4) + name + body


def packed(*fields):
    """A codestream that begins with these (value, bits)."""
    bits = "".join(f"{value:0{count}b}" for value, count in reversed(fields))
    return b"\xff\x0a" + int(bits, 2).to_bytes(40, "little")


@pytest.fixture
def exif():
    tags = Image.Exif()
    tags.update({271: "Maker", 274: 6})
    return tags.tobytes()


@pytest.mark.parametrize("container", [False, True])
def test_a_folders_jpeg_xl_is_analysed(forensic, model, tmp_path, photo, container):
    (tmp_path / "a.bin").write_bytes(jxl(photo, distance=1, usecontainer=container))
    (record,) = forensic("detect", ".", "--model", model, "--json").records
    assert (record["width"], record["height"], record["error"]) == (240, 160, None)


@pytest.mark.parametrize(("kind", "white", "bits"), [("u2", 4095, 12), ("u2", 65535, 16), ("f4", 1, 32)])
def test_every_depth_gives_the_same_picture(photo, kind, white, bits):
    light = np.where(photo > 10, ((photo / 255 + 0.055) / 1.055) ** 2.4, photo / 255 / 12.92)  # how it tags these
    content = jxl((light * white).astype(kind), bitspersample=bits, lossless=True)
    assert difference(load_picture(content).pixels, photo) < 0.5


def test_a_lossy_file_with_a_profile_is_neither_dark_nor_banded():
    row = load_picture(WITH_PROFILE).pixels[8, :, 1]
    assert np.abs(row - np.arange(0, 128, 2)).max() <= 3


def test_grey_and_transparency(photo):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    alpha[:50] = 0
    assert (load_picture(jxl(photo[..., 0], lossless=True)).pixels[..., 2] == photo[..., 0]).all()
    pixels = load_picture(jxl(np.dstack([photo, alpha]), lossless=True)).pixels
    assert (pixels[:50] == 255).all()
    assert (pixels[50:] == photo[50:]).all()


def test_the_first_of_several_frames_is_read():
    picture = load_picture(ANIMATION)
    assert (picture.frames, picture.pixels.max()) == (3, 10)


def test_hdr_is_tone_mapped():
    assert load_picture(HDR_WHITE).pixels.min() > 250


def test_a_recompressed_jpeg_is_read_as_that_jpeg(photo, exif):
    jpeg = encode(photo, "JPEG", exif=exif)
    content = bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))
    picture, original = load_picture(content), load_picture(jpeg)
    assert (picture.pixels == original.pixels).all()
    assert (picture.luma_table == original.luma_table).all()
    assert picture.sha256 == hashlib.sha256(content).hexdigest()


def test_the_codestreams_orientation_is_applied_once(photo, exif):
    content = bytes(imagecodecs.jpegxl_encode_jpeg(encode(photo, "JPEG", quality=95, exif=exif)))
    picture = load_picture(content.replace(b"jbrd", b"free"))
    assert (picture.format, picture.metadata.tags[271]) == ("JXL", "Maker")
    assert difference(picture.pixels, np.rot90(photo, -1)) < 5


def test_compressed_metadata_is_read(photo):
    content = jxl(photo, usecontainer=True) + box(b"brob", b"xml " + imagecodecs.brotli_encode(b"<x/>"))
    assert load_picture(content).metadata.xmp == b"<x/>"


@pytest.mark.parametrize("shape", [(64, 64), (72, 96), (90, 160), (33, 700), (9000, 8)])
def test_the_header_gives_the_size(shape):
    assert read_header(jxl(np.zeros((*shape, 3), np.uint8), usecontainer=False))[:2] == shape[::-1]


def test_the_size_limit_is_checked_from_the_header():
    with pytest.raises(ImageError, match="20000×20000"):
        load_picture(packed((0, 1), (2, 2), (19_999, 18), (1, 3), (1, 1)))


def test_a_cut_file_is_refused(photo):
    with pytest.raises(ImageError, match="truncated"):
        load_picture(jxl(photo)[:2000])


def test_its_own_blocks_are_not_read_as_a_jpeg_grid(photo):
    with pytest.raises(NotApplicable, match="own blocks"):
        JpegGrid(Setup()).finish(Subject(load_picture(jxl(photo, distance=1))), [])
