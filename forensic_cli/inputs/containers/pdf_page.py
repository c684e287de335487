"""What a PDF's page draws, in order, and what of that lies over a scan."""

import ctypes
import io
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from forensic_cli.inputs.item import Cover

Rectangle = tuple[float, float, float, float]  # left, bottom, right, top

SCAN_AREA, SCAN_HEIGHT = 0.2, 0.7  # a scan takes either share of its page
SAME_PLACE = 0.95
MOST_BOXES, LONGEST_TEXT, PAGE_SIDE = 20, 200, 1000
DEEPEST_FORM = 15
_UNSEEN_TEXT = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)  # as OCR adds it
_UNSEEN_ANNOTATIONS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


class Drawn(NamedTuple):
    object: Any  # None for an annotation's own frame
    bounds: Rectangle  # on the page
    matrix: pdfium.PdfMatrix | None  # from the object's own space to the page; None within an annotation
    text: str = ""  # of an annotation


def drawn_objects(page: pdfium.PdfPage) -> list[Drawn]:
    """The lowest first."""
    drawn = []
    for each in page.get_objects(max_depth=DEEPEST_FORM):
        if each.type != raw.FPDF_PAGEOBJ_FORM:
            outer, form = pdfium.PdfMatrix(), each.container
            while form:
                outer, form = outer.multiply(form.get_matrix()), form.container
            own = each.get_matrix() if isinstance(each, pdfium.PdfImage) else pdfium.PdfMatrix()
            drawn.append(Drawn(each, outer.on_rect(*each.get_bounds()), own.multiply(outer)))
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            drawn += _annotation(page, annotation)
    return drawn


def cover_of(page: pdfium.PdfPage, picture: Drawn, later: list[Drawn]) -> Cover | None:
    """None unless the picture is large enough to be a scan, and something visible lies on it."""
    left, bottom, right, top = picture.bounds
    sheet = page.get_bbox()
    is_tall = top - bottom > SCAN_HEIGHT * (sheet[3] - sheet[1])
    if not picture.matrix or not _area(picture.bounds):
        return None
    if not is_tall and _area(picture.bounds) < SCAN_AREA * _area(sheet):
        return None

    def lies_on_it(each: Drawn) -> bool:
        x, y = (each.bounds[0] + each.bounds[2]) / 2, (each.bounds[1] + each.bounds[3]) / 2
        # A frame around it, or another layer of the scan, is none.
        return left < x < right and bottom < y < top and _area(each.bounds) < SAME_PLACE * _area(picture.bounds)

    over = [each for each in later if lies_on_it(each) and _is_visible(each)]
    if not over:
        return None
    texts = _texts(page, over)
    file = io.BytesIO()
    page.render(PAGE_SIDE / max(page.get_size())).to_pil().convert("RGB").save(file, "JPEG", quality=80)
    boxes = [_in_pixels(each.bounds, picture.matrix, picture.object.get_px_size()) for each in over[:MOST_BOXES]]
    return Cover(" ".join(" ".join(texts).split())[:LONGEST_TEXT], texts.count(""), boxes, file.getvalue())


def _annotation(page: pdfium.PdfPage, annotation: Any) -> list[Drawn]:
    """Its frame, and its pictures: claim forms hold photos in their fields. The page closes it."""
    kind, count = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetObjectCount(annotation)
    if kind in _UNSEEN_ANNOTATIONS or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return []
    frame, buffer = raw.FS_RECTF(), (ctypes.c_ushort * LONGEST_TEXT)()
    raw.FPDFAnnot_GetRect(annotation, frame)
    bounds = pdfium.PdfMatrix().on_rect(frame.left, frame.bottom, frame.right, frame.top)
    key = b"V" if kind == raw.FPDF_ANNOT_WIDGET else b"Contents"
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, ctypes.sizeof(buffer))
    text = bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]
    parts = [pdfium.PdfObject(raw.FPDFAnnot_GetObject(annotation, n), page=page, pdf=page.pdf) for n in range(count)]
    forms = [part for part in parts if part.type == raw.FPDF_PAGEOBJ_FORM]
    parts += [inner for form in forms for inner in page.get_objects(max_depth=DEEPEST_FORM, form=form)]
    pictures = [Drawn(part, bounds, None) for part in parts if isinstance(part, pdfium.PdfImage)]
    is_blank = (kind == raw.FPDF_ANNOT_WIDGET and not count and not text) or not _area(bounds)
    return pictures if is_blank or pictures else [Drawn(None, bounds, None, text)]


def _is_visible(drawn: Drawn) -> bool:
    each = drawn.object
    if each is None:
        return True
    if isinstance(each, pdfium.PdfImage):  # office scanners store a page's print as stencils over its ground
        return each.get_metadata().bits_per_pixel > 1
    colour = [ctypes.c_uint(255) for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(each, *colour)
    if each.type == raw.FPDF_PAGEOBJ_TEXT:
        return raw.FPDFTextObj_GetTextRenderMode(each) not in _UNSEEN_TEXT and colour[3].value > 0
    fill, stroke = ctypes.c_int(1), ctypes.c_int(0)
    raw.FPDFPath_GetDrawMode(each, fill, stroke)
    return bool(stroke.value or (fill.value and colour[3].value))


def _texts(page: pdfium.PdfPage, objects: list[Drawn]) -> list[str]:
    """Empty for what is no text."""
    text_page = page.get_textpage()
    texts: list[str] = []
    for each in objects:
        if isinstance(each.object, pdfium.PdfTextObj):
            each.object.textpage = text_page
            texts.append((each.object.extract() if len(texts) < LONGEST_TEXT else "") or " ")
        else:
            texts.append(each.text)
    return texts


def _in_pixels(bounds: Rectangle, matrix: pdfium.PdfMatrix, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """A picture is drawn into a unit square, from the bottom up."""
    a, b, c, d, e, f = matrix.get()
    scale = 1 / ((a * d - b * c) or 1)
    inverse = pdfium.PdfMatrix(*(scale * value for value in (d, -b, -c, a, c * f - d * e, b * e - a * f)))
    left, bottom, right, top = (min(1, max(0, value)) for value in inverse.on_rect(*bounds))
    return int(left * size[0]), int((1 - top) * size[1]), round(right * size[0]), round((1 - bottom) * size[1])


def _area(bounds: Rectangle) -> float:
    return (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
