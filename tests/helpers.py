import cv2
import numpy as np
from PIL import ExifTags, Image

from forensic_cli.imaging.loader import load_picture
from forensic_cli.provenance.reader import read_provenance

SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/"
GENERATED, EDITED = SOURCE_TYPE + "trainedAlgorithmicMedia", SOURCE_TYPE + "compositeWithTrainedAlgorithmicMedia"


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels).save(path, **options)
    return path


def located():
    """EXIF with the position 48.858, 2.294."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 29.0), 3: "E", 4: (2.0, 17.0, 40.0)})
    return exif


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dcterms="http://purl.org/dc/terms/" '
        f'xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def provenance(content, **options):
    return read_provenance(load_picture(content), **options)


def read(path):
    return np.asarray(Image.open(path))


def box(shape, top, left, height, width):
    mask = np.zeros(shape, bool)
    mask[top : top + height, left : left + width] = True
    return mask


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def grainy(pixels, sigma=3, seed=0):
    return np.rint(pixels + np.random.default_rng(seed).normal(0, sigma, pixels.shape)).clip(1, 254).astype(np.uint8)


def cloned(pixels, source, shift, angle=0, scale=1, mirror=False):
    """The picture with the mask `source` pasted at `shift` (x, y) from its place, and the copy's mask."""
    centre = np.argwhere(source).mean(0)[::-1].round()
    linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * (-1 if mirror else 1, 1)
    move = np.column_stack([linear, centre + shift - linear @ centre])
    target = cv2.warpAffine(source * np.uint8(255), move, source.shape[::-1]) > 127
    layer = cv2.warpAffine(pixels, move, source.shape[::-1], flags=cv2.INTER_CUBIC)
    return np.where(target[..., None], layer, pixels), target
