"""A PDF's pictures and attachments. Nothing in it is run, and no link is followed."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from forensic_cli.imaging.loader import read_limited
from forensic_cli.imaging.stored import check_size
from forensic_cli.inputs.containers.entries import MOST_MEMBERS, TOO_MANY, Entry, Opened, Unreadable, is_icon
from forensic_cli.inputs.containers.formats import PDF
from forensic_cli.inputs.containers.pdf_history import read_history
from forensic_cli.inputs.containers.pdf_page import cover_of, drawn_objects
from forensic_cli.inputs.containers.pdf_salvage import salvaged_jpegs

MOST_REPEATS = 5  # of one picture; a letterhead may be on every page


def open_pdf(file: IO[bytes]) -> Opened:
    content = read_limited(file)
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted PDF: save a copy without its password") from error
        return Opened(PDF, salvaged_jpegs(content))
    if len(document) > MOST_MEMBERS:
        raise Unreadable(TOO_MANY)
    return Opened(PDF, _entries(document, content), read_history(document, content))


def _entries(document: pdfium.PdfDocument, content: bytes) -> Iterator[Entry]:
    repeats: Counter[bytes] = Counter()
    for index in range(len(document)):
        try:
            page = document[index]
        except pdfium.PdfiumError:
            yield Entry.broken(f"page-{index + 1}", "damaged PDF: this page cannot be read")
            continue
        yield from _pictures(page, f"page-{index + 1}", repeats)
        page.close()
    for index in range(document.count_attachments()):
        attachment = document.get_attachment(index)
        name = f"attachments/{attachment.get_name()}"
        try:
            yield Entry.of(name, bytes(attachment.get_data()))
        except pdfium.PdfiumError:
            yield Entry.broken(name, "damaged PDF: this attachment cannot be read")
    if b"%%EOF" not in content[-(1 << 20) :].rpartition(b"endobj")[2]:
        raise Unreadable("damaged PDF: it is cut short, so pictures may be lost")


def _pictures(page: pdfium.PdfPage, page_name: str, repeats: Counter[bytes]) -> Iterator[Entry]:
    drawn = drawn_objects(page)
    places = [place for place, each in enumerate(drawn) if isinstance(each.object, pdfium.PdfImage)]
    for number, place in enumerate(places, 1):
        image, cover, skipped = drawn[place].object, None, None
        if not is_icon(shape := image.get_px_size()):
            repeats[key := hashlib.sha256(image.get_data()).digest()] += 1
            cover = cover_of(page, drawn[place], drawn[place + 1 :])
            if repeats[key] > MOST_REPEATS and not cover:
                skipped = f"the same picture was analysed {MOST_REPEATS} times in this PDF"
        name = f"{page_name}/image-{number}"
        yield Entry(name, partial(_as_file, image), 0, shape=shape, cover=cover, skipped=skipped)


def _as_file(image: pdfium.PdfImage) -> IO[bytes]:
    """A JPEG keeps its own bytes. Every other coding has no file of its own, and becomes a PNG of its pixels."""
    if image.get_filters(skip_simple=True) in (["DCTDecode"], ["DCT"]):
        return io.BytesIO(bytes(image.get_data(decode_simple=True)))
    check_size(*image.get_px_size())
    file = io.BytesIO()
    try:
        image.get_bitmap().to_pil().save(file, "PNG", compress_level=1)
    except pdfium.PdfiumError as error:
        raise Unreadable("damaged PDF: this picture cannot be decoded") from error
    file.seek(0)
    return file
