"""Small writers of the container formats, so that no sample has to be committed."""

import io
import struct
import zipfile
import zlib
from email.message import EmailMessage

from PIL import Image

END, FREE, FAT_SECTOR, SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD, 512


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return file.getvalue()


def mail(attachments, forwarded=None):
    message = EmailMessage()
    message["From"], message["Subject"] = "claims@example.com", "Schäden"
    message.set_content("See the pictures.")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    if forwarded:
        message.add_attachment(forwarded, filename="earlier.eml")
    return message


def pdf(pages, info="", page_keys=""):
    """Each page is its pictures, as JPEG bytes or arrays, and what is drawn after them. The first fills the page."""
    objects = [b"<< /Type /Catalog /Pages 2 0 R >>", b"", f"<< {info} >>".encode()]

    def add(body, stream=None):
        whole = (
            body.encode()
            if stream is None
            else b"<< %b /Length %d >>\nstream\n%b\nendstream" % (body.encode(), len(stream), stream)
        )
        objects.append(whole)
        return f"{len(objects)} 0 R"

    font, kids = add("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"), []
    for pictures, drawing in pages:
        names = placing = ""
        for number, picture in enumerate(pictures):
            is_jpeg = isinstance(picture, bytes)
            width, height = Image.open(io.BytesIO(picture)).size if is_jpeg else picture.shape[1::-1]
            keys = f"/Subtype /Image /Width {width} /Height {height} /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter"
            coded = ("/DCTDecode", picture) if is_jpeg else ("/FlateDecode", zlib.compress(picture.tobytes()))
            names += f"/I{number} {add(f'{keys} {coded[0]}', coded[1])} "
            placing += f"q {'50 0 0 50 610 0' if number else '600 0 0 400 0 0'} cm /I{number} Do Q\n"
        resources = f"/Resources << /XObject << {names}>> /Font << /F {font} >> >>"
        contents = add("", (placing + drawing).encode())
        kids.append(
            add(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 660 400] {resources} /Contents {contents} {page_keys} >>")
        )
    objects[1] = f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}] >>".encode()
    content, table = b"%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{len(content)}\n%%EOF\n"
    return content + f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()


def revised(content, info=None):
    """With an incremental update. Without `info` it has no object, like the one that Word writes."""
    body = "" if info is None else f"3 0 obj\n<< {info} >>\nendobj\n"
    table = "0 0\n" if info is None else f"3 1\n{len(content):010} 00000 n \n"
    keys = f"/Size 99 /Root 1 0 R /Info 3 0 R /Prev {int(content.split()[-2])}"
    return (
        content + f"{body}xref\n{table}trailer\n<< {keys} >>\nstartxref\n{len(content) + len(body)}\n%%EOF\n".encode()
    )


def compound(tree):
    """MS-CFB, of nested dicts of bytes. Short streams are padded, so that none needs the mini stream."""
    entries, chains, data = [], [], b""

    def store(content):
        nonlocal data
        first, count = len(chains), -(-len(content) // SECTOR)
        chains.extend([*range(first + 1, first + count), END])
        data += content.ljust(count * SECTOR, b"\0")
        return first

    def add(name, value, kind):
        entries.append(entry := {"name": name, "kind": kind, "next": FREE, "child": FREE, "start": END, "size": 0})
        if kind == 2:
            entry.update(start=store(value.ljust(4096, b"\0")), size=max(4096, len(value)))
        previous, link = entry, "child"
        for inner, content in value.items() if kind != 2 else ():
            previous[link] = len(entries)
            previous, link = add(inner, content, 1 if isinstance(content, dict) else 2), "next"
        return entry

    add("Root Entry", tree, 5)
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            e["name"].encode("utf-16-le"),
            2 * len(e["name"]) + 2,
            e["kind"],
            1,
            FREE,
            e["next"],
            e["child"],
            e["start"],
            e["size"],
        )
        for e in entries
    )
    start, count = store(directory), len(chains) // 127 + 1
    places = [*range(len(chains), len(chains) + count), *[FREE] * (109 - count)]
    table = struct.pack(f"<{len(chains) + count}I", *chains, *[FAT_SECTOR] * count).ljust(count * SECTOR, b"\xff")
    numbers = 0x3E, 3, 0xFFFE, 9, 6, count, start, 0, 4096, END, 0, END, 0
    return struct.pack("<8s16x5H10x8I109I", bytes.fromhex("d0cf11e0a1b11ae1"), *numbers, *places) + data + table


def outlook(attachments):
    """The tree of a .msg. An attachment is bytes, or another such tree."""
    tree = {"__substg1.0_0037001F": "Schäden".encode("utf-16-le")}
    for number, (name, content) in enumerate(attachments.items()):
        data = "__substg1.0_3701" + ("000D" if isinstance(content, dict) else "0102")
        tree[f"__attach_version1.0_#{number:08X}"] = {"__substg1.0_3707001F": name.encode("utf-16-le"), data: content}
    return tree
