import hashlib
import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from helpers import difference, save
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from forensic_cli import ImageError
from forensic_cli.imaging import loader
from forensic_cli.imaging.loader import load_picture, read_limited
from forensic_cli.imaging.operations import encode

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP", "GIF"]
# How the stored pixels lie for each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def saved(image, format_, **options):
    buffer = io.BytesIO()
    image.save(buffer, format_, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("format_", FORMATS)
def test_formats_are_recognised_by_content(tmp_path, photo, format_):
    path = save(tmp_path / "misnamed.txt", photo, format=format_)
    picture = load_picture(path)
    assert picture.format == format_
    assert picture.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert difference(picture.pixels, photo) < 8


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_pictures_come_upright(photo, format_, orientation):
    upright = photo[:64, :96]
    exif = Image.Exif()
    exif[274] = orientation
    content = encode(np.ascontiguousarray(STORED[orientation](upright)), format_, exif=exif.tobytes())
    assert difference(load_picture(content).pixels, upright) < 8


@pytest.mark.parametrize("format_", ["PNG", "TIFF"])
def test_16_bit_grey_is_scaled_not_clipped(photo, format_):
    grey = photo[..., 0]
    assert (load_picture(encode(grey.astype(np.uint16) * 257, format_)).pixels[..., 1] == grey).all()


def test_12_bits_stored_in_16_are_not_black(photo):
    grey = photo[..., 0]
    assert (load_picture(encode(grey.astype(np.uint16) << 4, "TIFF")).pixels[..., 1] == grey).all()


def test_cmyk_looks_like_its_rgb(photo):
    assert difference(load_picture(saved(Image.fromarray(photo).convert("CMYK"), "JPEG")).pixels, photo) < 8


def test_what_transparency_hides_is_not_analysed(photo):
    alpha = np.full(photo.shape[:2], 255, np.uint8)
    alpha[:50] = 0
    pixels = load_picture(encode(np.dstack([photo, alpha]), "PNG")).pixels
    assert (pixels[:50] == 255).all()
    assert (pixels[50:] == photo[50:]).all()


def test_hdr_reference_white_is_shown_bright():
    white = np.full((64, 64, 3), 148, np.uint8)  # 203 nits in PQ
    content = encode(white, "HEIF", save_nclx_profile=True, transfer_characteristics=16, color_primaries=9)
    assert load_picture(content).pixels.min() > 215


@pytest.mark.parametrize("format_", ["GIF", "TIFF", "WEBP", "PNG"])
def test_the_first_of_several_frames_is_read(photo, format_):
    others = [Image.fromarray(255 - photo), Image.fromarray(photo // 2)]
    picture = load_picture(encode(photo, format_, save_all=True, append_images=others))
    assert (picture.frame, picture.frames) == (1, 3)
    assert difference(picture.pixels, photo) < 8


@pytest.mark.parametrize("format_", FORMATS[1:])
def test_truncated_files_are_refused(photo, format_):
    content = encode(photo, format_)
    with pytest.raises(ImageError, match="truncated"):
        load_picture(content[: len(content) // 2])


def test_a_tiled_heic_that_lost_tiles_is_refused(photo):
    content = encode(np.tile(photo, (2, 2, 1)), "HEIF", tile_size=128)
    assert load_picture(content).pixels.shape == (320, 480, 3)
    with pytest.raises(ImageError, match="ends within"):
        load_picture(content[:-2000])


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>Not found</html>", "not an image")])
def test_non_images_are_named(content, cause):
    with pytest.raises(ImageError, match=cause):
        load_picture(content)


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 3)])
def test_float_tiff_is_refused_by_name(tmp_path, shape):
    tifffile.imwrite(tmp_path / "a.tif", np.ones(shape, np.float32), photometric="rgb" if shape[2:] else None)
    with pytest.raises(ImageError, match="floating-point TIFF"):
        load_picture(tmp_path / "a.tif")


def test_12_bit_jpeg_is_refused_by_name(photo):
    content = encode(photo, "JPEG").replace(b"\xff\xc0\x00\x11\x08", b"\xff\xc1\x00\x11\x0c")
    with pytest.raises(ImageError, match="12-bit JPEG"):
        load_picture(content)


@pytest.mark.parametrize(("side", "cause"), [(15_000, "truncated"), (16_000, "250 megapixels"), (90_000, "250 mega")])
def test_the_size_limit_is_checked_from_the_header(photo, side, cause):
    content = encode(photo[..., 0], "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(ImageError, match=cause):
        load_picture(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:200])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(format_=st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]), place=st.integers(0, 400), value=st.integers(0, 255))
def test_damage_gives_pixels_or_one_line(photo, format_, place, value):
    content = bytearray(encode(photo[:32, :32], format_))
    content[place % len(content)] = value
    try:
        pixels = load_picture(bytes(content)).pixels
    except ImageError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)


def test_a_huge_file_is_refused_by_its_size(tmp_path, photo):
    with save(tmp_path / "a.jpg", photo).open("ab") as file:
        file.truncate(loader.FILE_LIMIT + 1)  # sparse
    with pytest.raises(ImageError, match="limit is 1 GB"):
        load_picture(tmp_path / "a.jpg")


def test_an_endless_stream_is_refused(monkeypatch):
    class Endless(io.RawIOBase):
        def read(self, size):
            return bytes(size)

    monkeypatch.setattr(loader, "FILE_LIMIT", 10**7)
    assert len(read_limited(io.BytesIO(bytes(10**7)))) == 10**7
    with pytest.raises(ImageError, match="too large"):
        read_limited(Endless())


def test_the_hash_is_of_the_bytes_that_were_decoded(tmp_path, photo, monkeypatch):
    path = save(tmp_path / "a.png", photo)
    first, to_rgb = path.read_bytes(), loader.to_rgb
    monkeypatch.setattr(loader, "to_rgb", lambda *arguments: save(path, 255 - photo) and to_rgb(*arguments))
    picture = load_picture(path)
    assert path.read_bytes() != first
    assert picture.sha256 == hashlib.sha256(first).hexdigest()
    assert (picture.pixels == photo).all()
