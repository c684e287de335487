"""Every pixel mode to the 8-bit RGB that a viewer would show."""

import io

import numpy as np
from PIL import Image, ImageCms

from forensic_cli.errors import ImageError
from forensic_cli.imaging.formats import FLOAT_TIFF


def to_rgb(image: Image.Image, background: int) -> np.ndarray:
    """H×W×3 uint8, over the grey level `background`. RGB profiles are not applied: they would disturb the traces."""
    if image.mode == "F":
        raise ImageError(FLOAT_TIFF)
    if image.mode.startswith("I"):
        image = _narrow_grey(image, background)
    elif image.mode == "CMYK":
        image = _through_profile(image)
    if image.mode != "LAB" and image.has_transparency_data:
        image = _flatten(image.convert("RGBA"), background)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _narrow_grey(image: Image.Image, background: int) -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    values = np.asarray(image).clip(0)
    used_bits = int(values.max()).bit_length()
    # Scanners and microscopes store 12 bits or fewer unscaled, which would come out black.
    bits = max(used_bits, 8 if used_bits <= 12 else 16)
    grey = (values >> (bits - 8)).astype(np.uint8)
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


def _flatten(image: Image.Image, background: int) -> Image.Image:
    page = Image.new("RGB", image.size, (background,) * 3)
    page.paste(image, mask=image)
    return page
