"""Every pixel mode to the 8-bit RGB that a viewer would show."""

import io

import numpy as np
from PIL import Image, ImageCms

from forensic_cli.errors import ImageError
from forensic_cli.imaging.formats import FLOAT_TIFF
from forensic_cli.imaging.hdr import ColourCodes, tone_map


def to_rgb(image: Image.Image, background: int, codes: ColourCodes | None, full_scale: bool) -> np.ndarray:
    """H×W×3 uint8, over the grey level `background`. RGB profiles are not applied: they would disturb the traces."""
    if image.mode == "F":
        raise ImageError(FLOAT_TIFF)
    if image.mode.startswith("I"):
        image = _narrow_grey(image, background, full_scale)
    elif image.mode == "CMYK":
        image = _through_profile(image)
    if codes and codes.is_hdr:
        image = _tone_mapped(image, codes)
    if image.mode != "LAB" and image.has_transparency_data:
        image = _flatten(image.convert("RGBA"), background)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _narrow_grey(image: Image.Image, background: int, full_scale: bool) -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    values = np.asarray(image).clip(0)
    used_bits = int(values.max()).bit_length()
    # Scanners and microscopes store 12 bits or fewer unscaled, which would come out black.
    bits = max(used_bits, 8 if used_bits <= 12 else 16)
    grey = (np.rint(values.clip(max=65535) / np.float32(257)) if full_scale else values >> (bits - 8)).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = background
    return Image.fromarray(grey)


def _through_profile(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if not profile:
        return image
    try:
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
            or image
        )
    except ImageCms.PyCMSError:
        return image  # viewers, too, show the plain inks when the profile is broken


def _tone_mapped(image: Image.Image, codes: ColourCodes) -> Image.Image:
    shown = Image.fromarray(tone_map(np.asarray(image.convert("RGB")), codes))
    if image.has_transparency_data:
        shown.putalpha(image.convert("RGBA").getchannel("A"))
    return shown


def _flatten(image: Image.Image, background: int) -> Image.Image:
    page = Image.new("RGB", image.size, (background,) * 3)
    page.paste(image, mask=image)
    return page
