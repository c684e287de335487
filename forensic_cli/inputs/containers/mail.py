"""E-mail in the Internet's format: attachments, inline pictures and forwarded messages."""

import codecs
import email
import email.errors
import email.policy
import mimetypes
import re
from base64 import b64decode
from collections.abc import Iterator
from email.message import EmailMessage
from typing import IO, cast

from forensic_cli.imaging.loader import read_limited
from forensic_cli.inputs.containers.entries import Entry, Opened, Unreadable
from forensic_cli.inputs.containers.formats import MAIL

LONGEST_FACT = 200
_POLICY = email.policy.default.clone(refold_source="none")
_BROKEN = (email.errors.CloseBoundaryNotFoundDefect, email.errors.StartBoundaryNotFoundDefect)
_IN_HTML = re.compile(rb"data:image/(\w+);base64,([\w+/\s]+)")


def open_mail(file: IO[bytes]) -> Opened:
    content = read_limited(file).removeprefix(codecs.BOM_UTF8).lstrip()
    messages = re.split(rb"(?<=\n)(?=From \S+ .*\d\d:\d\d)", content) if content.startswith(b"From ") else []
    if len(messages) > 1:
        return Opened("mailbox", (Entry.of(f"message-{n}.eml", each) for n, each in enumerate(messages, 1)))
    message = cast(EmailMessage, email.message_from_bytes(content, policy=_POLICY))
    if not message.keys():
        raise Unreadable("damaged e-mail: it has no headers, or is not saved as plain text")
    facts = {key: str(message[key])[:LONGEST_FACT] for key in ("from", "date", "subject") if message[key]}
    return Opened(MAIL, _entries(message), facts)


def _entries(message: EmailMessage) -> Iterator[Entry]:
    problem = None
    for number, part in enumerate(_parts(message), 1):
        kind = part.get_content_type()
        if any(isinstance(defect, _BROKEN) for defect in part.defects):
            problem = "damaged e-mail: it is cut short, so attachments may be lost"
        if kind == "multipart/encrypted" or kind.endswith("pkcs7-mime"):
            problem = "encrypted or sealed e-mail: open it in a mail program, and save its attachments"
        elif part.get_content_maintype() != "multipart":
            given = part.get_filename()
            name = given or f"part-{number}{mimetypes.guess_extension(kind) or ''}"
            content = _content(part)
            yield Entry.of(name, content, is_part=not given and kind.startswith("text/"))
            for count, found in enumerate(_IN_HTML.finditer(content) if kind == "text/html" else (), 1):
                digits = b"".join(found[2].split())
                picture = b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
                yield Entry.of(f"{name}/image-{count}.{found[1].decode()}", picture)
    if problem:
        raise Unreadable(problem)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Unlike `walk`, it leaves a forwarded message whole."""
    yield part
    if part.get_content_maintype() == "multipart" and part.get_content_subtype() != "encrypted":
        for inner in part.iter_parts():
            yield from _parts(cast(EmailMessage, inner))


def _content(part: EmailMessage) -> bytes:
    if not part.is_multipart():
        return cast(bytes, part.get_payload(decode=True) or b"")
    inner = cast(list[EmailMessage], part.get_payload())[0]
    # Some programs encode a forwarded message, which the standard forbids.
    is_encoded = str(part.get("content-transfer-encoding", "")).lower() == "base64"
    return b64decode(inner.as_bytes() + b"==") if is_encoded else inner.as_bytes()
