import zlib

import imagecodecs
import numpy as np
import pytest
from helpers import difference

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode

PQ, HLG, BT709, BT2020, P3 = 16, 18, 1, 9, 12
FROM_SRGB = {
    BT709: np.eye(3),
    BT2020: np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]),
    P3: np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]),
}


def in_nits(pixels):
    levels = pixels / 255
    return 203 * np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)


def signal_of(nits, primaries, transfer):
    """As ITU-R BT.2100 encodes display light, 0..1."""
    light = nits @ FROM_SRGB[primaries].T
    if transfer == PQ:
        power = (light / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    luminance = (nits @ [0.2126, 0.7152, 0.0722] / 1000).clip(1e-9)[..., None]
    scene = light / 1000 * luminance ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def hdr_file(signal, format_, primaries, transfer, full_range=True):
    deep = np.rint(signal * 65535).astype(np.uint16)
    if format_ == "PNG":
        content, chunk = imagecodecs.png_encode(deep), b"cICP" + bytes([primaries, transfer, 0, full_range])
        return content[:33] + (4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + content[33:]
    if format_ == "AVIF":
        options = {"bitspersample": 10, "primaries": primaries, "transfer": transfer, "speed": 10, "numthreads": 1}
        return imagecodecs.avif_encode(deep >> 6, 95, pixelformat="444", **options)
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    return encode(np.rint(signal * 255).astype(np.uint8), "HEIF", quality=-1, chroma=444, **codes)


@pytest.mark.parametrize("format_", ["PNG", "AVIF", "HEIF"])
@pytest.mark.parametrize("primaries", FROM_SRGB)
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_comes_out_near_its_srgb_original(photo, format_, primaries, transfer):
    content = hdr_file(signal_of(in_nits(photo), primaries, transfer), format_, primaries, transfer)
    assert difference(load_picture(content).pixels, photo) < 3


def test_a_png_in_video_range(photo):
    signal = (16 + 219 * signal_of(in_nits(photo), BT2020, PQ)) / 255
    assert difference(load_picture(hdr_file(signal, "PNG", BT2020, PQ, full_range=False)).pixels, photo) < 3


def test_highlights_keep_their_detail():
    nits = np.broadcast_to(np.array([20.0, 203, 400, 1000])[:, None], (8, 4, 3))
    shown = load_picture(hdr_file(signal_of(nits, BT2020, PQ), "PNG", BT2020, PQ)).pixels[0, :, 1].astype(int)
    assert abs(shown[0] - 88) <= 1
    assert 220 < shown[1] < shown[2] - 5 < shown[3] - 10


def test_transparency_in_hdr_is_white_and_dims_nothing(photo):
    alpha = np.ones(photo.shape[:2])
    alpha[:50] = 0
    content = hdr_file(np.dstack([signal_of(in_nits(photo), BT709, PQ), alpha]), "PNG", BT709, PQ)
    pixels = load_picture(content).pixels
    assert (pixels[:50] == 255).all()
    assert difference(pixels[50:], photo[50:]) < 1
