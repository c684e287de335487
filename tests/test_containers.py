import base64
import hashlib
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from containers import compound, mail, outlook, pdf, revised, zipped
from helpers import read
from PIL import Image
from skimage import data

from forensic_cli.imaging.operations import encode
from forensic_cli.inputs import unpacker
from forensic_cli.inputs.containers import entries, walk
from forensic_cli.inputs.discovery import ICONS, Inputs
from forensic_cli.provenance.flags import container_flags

CAT, CUP = (encode(pixels[:240, :320], "JPEG", quality=90) for pixels in (data.chelsea(), data.coffee()))
LOGO = encode(data.astronaut()[:60, :240], "PNG")
TEXT = "BT /F 20 Tf 300 100 Td (900.00) Tj ET"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(autouse=True)
def _scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def found(name, content):
    Path(name).write_bytes(content)
    return list(Inputs([name]))


def contents(name, content):
    return {item.name.removeprefix(name): item.problem or item.content for item in found(name, content)}


def tiff(*pages):
    file, images = io.BytesIO(), [Image.fromarray(page) for page in pages]
    images[0].save(file, "TIFF", save_all=True, append_images=images[1:])
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "member"),
    [
        ("a.zip", zipped({"photos/a.jpg": CAT, "note.txt": "x", "__MACOSX/photos/._a.jpg": "x"}), "photos/a.jpg"),
        ("a.zip", zipped({"photos\\no suffix": CAT}, zipfile.ZIP_LZMA), "photos/no suffix"),
        ("a.pdf", pdf([([], TEXT), ([CAT], "")]), "page-2/image-1"),
        ("a.eml", mail({"Müller.jpg": CAT}).as_bytes(), "Müller.jpg"),
        ("a.eml", b"\xef\xbb\xbf" + mail({"a.jpg": CAT}).as_bytes().replace(b"\n", b"\r\n"), "a.jpg"),
        ("a.msg", compound(outlook({"Müller.jpg": CAT})), "Müller.jpg"),
        ("a.msg", compound(outlook({"Fwd": outlook({"a.jpg": CAT})})), "Fwd/a.jpg"),
        *(
            (f"a.{suffix}", zipped({"[Content_Types].xml": "", "docProps/thumbnail.jpeg": CUP, member: CAT}), member)
            for suffix, member in (
                ("docx", "word/media/1.jpeg"),
                ("xlsx", "xl/media/1.jpg"),
                ("pptx", "ppt/media/1.jpg"),
            )
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_member_keeps_its_own_bytes_whatever_its_container_is_called(name, content, member):
    assert contents(name, content) == contents("unnamed", content) == {f"!/{member}": CAT}


def test_nested_containers_give_a_record_with_every_hash(forensic, model):
    report = pdf([([CAT], "")])
    inner = mail({}, forwarded=mail({"report.pdf": report})).as_bytes()
    Path("claim.zip").write_bytes(outer := zipped({"mail.eml": inner, "logo.png": LOGO, "b.jpg": CUP}))
    outcome = forensic("detect", "claim.zip", "--json", "--model", model, "--out-dir", "out")
    first, second = outcome.records
    assert first["path"] == "claim.zip!/mail.eml!/earlier.eml!/report.pdf!/page-1/image-1"
    assert (first["sha256"], second["sha256"]) == (sha256(CAT), sha256(CUP))
    hashes = [each["sha256"] for each in first["containers"]]
    assert (hashes[0], hashes[1], hashes[3]) == (sha256(outer), sha256(inner), sha256(report))
    assert first["containers"][1]["facts"]["subject"] == "Schäden"
    assert first["evidence"] == forensic("detect", "-", "--json", "--model", model, stdin=CAT).records[0]["evidence"]
    assert (outcome.code, f"1 {ICONS}" in outcome.err) == (0, True)
    assert read(Path("out/claim.zip!/b.jpg.mask.png")).shape == (240, 320)

    only = forensic("detect", "claim.zip!/b.jpg", "--mask", "m.png", "--json", "--model", model)
    assert [(record["path"], record["files"]["mask"]) for record in only.records] == [("claim.zip!/b.jpg", "m.png")]
    assert "has no such picture" in forensic("detect", "claim.zip!/c.jpg", "--model", model).err
    assert (
        forensic("detect", "claim.zip!/b.jpg", "--mask", "claim.zip.png", "--csv", "claim.zip", "--overwrite").code == 2
    )
    assert forensic("detect", "-", "--json", "--model", model, stdin=outer).records[1]["path"] == "-!/b.jpg"


def test_pictures_in_the_body_of_a_mail_and_in_a_mailbox():
    message = mail({})
    message.add_alternative(f'<img src="data:image/jpeg;base64,{base64.b64encode(CAT).decode()}">', subtype="html")
    assert list(contents("a.eml", message.as_bytes()).values()) == [CAT]
    box = b"".join(
        b"From a@example.com Mon Jan  4 10:00:00 2021\n" + mail({"a.jpg": each}).as_bytes() for each in (CAT, CUP)
    )
    assert contents("inbox", box) == {"!/message-1.eml!/a.jpg": CAT, "!/message-2.eml!/a.jpg": CUP}


def test_a_pdf_s_lossless_picture_keeps_its_pixels(photo):
    (item,) = found("a.pdf", pdf([([photo, photo[:50, :50].copy()], "")]))
    assert np.array_equal(item.load().pixels, photo)


def test_every_page_of_a_tiff_and_the_first_under_its_own_path(forensic, model, photo):
    Path("fax.tif").write_bytes(content := tiff(photo, photo[:100], photo[:120]))
    records = forensic("detect", "fax.tif", "--mask", "m.png", "--json", "--model", model).records
    assert [(r["path"], r["frame"], r["height"]) for r in records] == [
        ("fax.tif", 1, 160),
        ("fax.tif!/page-2", 2, 100),
        ("fax.tif!/page-3", 3, 120),
    ]
    assert [r["sha256"] for r in records[:2]] == [sha256(content), sha256(photo[:100].tobytes())]
    assert read(Path("m.png")).shape == (160, 240)
    assert [item.load().frame for item in found("a.zip", zipped({"fax.tif": content}))] == [1, 2, 3]


def flags(content):
    (item,) = found("a.pdf", content)
    return {flag.name: flag for flag in container_flags(item)}


def test_what_lies_over_a_scan_is_flagged_with_its_place():
    flag = flags(pdf([([CAT], "1 g 300 100 150 100 re f 0 g " + TEXT)]))["pdf-overlay"]
    assert 'the text "900.00" and 1 shape' in flag.summary
    assert flag.boxes[0] == (160, 120, 240, 180)
    typed = "/Annots [<< /Subtype /FreeText /Rect [10 10 90 40] /Contents (PAID) /DA (/F 9 Tf) >>]"
    assert "PAID" in flags(pdf([([CAT], "")], page_keys=typed))["pdf-overlay"].summary


@pytest.mark.parametrize(
    "content",
    [
        pdf([([CAT], "3 Tr " + TEXT)]),  # as OCR adds it
        pdf([([CAT], "0 0 600 400 re S BT /F 9 Tf 610 200 Td (p. 1) Tj ET")]),
        pdf([([CAT], "")], page_keys="/Annots [<< /Subtype /Link /Rect [10 10 90 40] >>]"),
        revised(pdf([([CAT], "")], "/CreationDate (D:20240101120000+02'00') /ModDate (D:20240101100001Z)")),
    ],
    ids=["unseen text", "frame and margin", "link", "as Word saves"],
)
def test_an_ordinary_pdf_raises_no_flag(content):
    assert flags(content) == {}


def test_a_pdf_s_history_is_reported_even_without_pictures(forensic, model):
    info = "/Producer (iLovePDF) /CreationDate (D:20240101120000Z) /ModDate (D:20240305090000Z)"
    assert set(flags(revised(pdf([([CAT], "")]), info))) == {"editor", "dates", "pdf-revised"}
    os.mkdir("case")
    Path("case/plain.pdf").write_bytes(pdf([([], TEXT)]))
    Path("case/revised.pdf").write_bytes(revised(pdf([([], TEXT)]), info))
    Path("case/z.jpg").write_bytes(CAT)
    outcome = forensic("detect", "case", "--json", "--model", model)
    assert [record["path"] for record in outcome.records] == ["case/revised.pdf", "case/z.jpg"]
    facts = outcome.records[0]["containers"][0]["facts"]
    assert (facts["producer"], facts["modified"], facts["later_revisions"]) == (
        "iLovePDF",
        "2024-03-05 09:00:00+00:00",
        1,
    )
    assert outcome.code == 0
    assert forensic("detect", "case/plain.pdf", "--model", model).code == 1


def with_first_encrypted(content):
    place = content.index(b"PK\x01\x02") + 8
    return content[:place] + b"\x01" + content[place + 1 :]


TWO = zipped({"a.jpg": CAT, "b.jpg": CUP})
LOCKED = "/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /ID [(a) (a)] /Root" % ("o" * 32, "u" * 32)  # noqa: UP031


@pytest.mark.parametrize(
    ("name", "content", "readable", "why"),
    [
        ("a.zip", with_first_encrypted(TWO), [CUP], "encrypted"),
        ("a.zip", TWO[:500] + bytes(9) + TWO[509:], [CUP], "damaged"),
        ("a.zip", TWO[:-3000], [CAT], "cut short"),
        ("a.zip", zipped({"c.jpg": CUP, "in.zip": TWO}, zipfile.ZIP_STORED)[:-60], [CUP, CAT, CUP], "damaged ZIP"),
        ("a.pdf", pdf([([CAT], "")]).replace(b"/Root", LOCKED.encode()), [], "encrypted"),
        ("a.pdf", pdf([([CAT], "")])[:-400], [CAT], "damaged PDF"),
        ("a.eml", mail({"a.jpg": CAT, "b.txt": bytes(900)}).as_bytes()[:-500], [CAT], "cut short"),
        ("a.docx", compound({"EncryptedPackage": b"x"}), [], "encrypted"),
        ("a.msg", compound(outlook({"a.jpg": CAT}))[:3000], [], "damaged"),
        ("a.pptx", b"", [], "empty"),
        ("a.pdf", b"<html>Not found</html>", [], "damaged PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_container_gets_an_error_and_its_readable_members(name, content, readable, why):
    items = found(name, content)
    assert [item.content for item in items if not item.problem] == readable
    assert [why in item.problem for item in items if item.problem] == [True]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_member_s_name_leads_outside_the_output_folder_or_onto_another(forensic, model, tmp_path):
    names = ["../../up.jpg", "/top.jpg", "a.jpg", "a.jpg", "A.JPG", "x" * 400 + ".jpg", "b?.jpg", "b*.jpg", "c!/d.jpg"]
    Path("a.zip").write_bytes(zipped([(name, CAT) for name in names]))
    outcome = forensic("detect", "a.zip", "--out-dir", "out", "--json", "--model", model)
    masks = {Path(record["files"]["mask"]).resolve() for record in outcome.records}
    assert outcome.code == 0
    assert len({str(mask).lower() for mask in masks}) == len({r["path"] for r in outcome.records}) == len(names)
    assert all(mask.is_relative_to(tmp_path.resolve() / "out/a.zip!") and mask.is_file() for mask in masks)
    assert sorted(os.listdir()) == ["a.zip", "out"]


def test_a_mac_s_zip_keeps_its_names():
    assert list(contents("a.zip", zipped({"M##ller.jpg": CAT}).replace(b"M##l", "Mül".encode()))) == ["!/Müller.jpg"]


def test_resuming_keeps_members_until_their_container_changes(forensic, model):
    def scan():
        outcome = forensic("detect", "a.zip", "--output", "s.jsonl", "--resume", "--json", "--model", model)
        return "2 kept from before" in outcome.err, [record["path"] for record in outcome.records]

    Path("a.zip").write_bytes(TWO[:-3000])
    assert scan() == (False, ["a.zip!/a.jpg", "a.zip"])
    Path("a.zip").write_bytes(TWO)
    assert scan() == (False, ["a.zip!/a.jpg", "a.zip!/b.jpg"])
    assert scan() == (True, ["a.zip!/a.jpg", "a.zip!/b.jpg"])
    assert forensic("report", "s.jsonl").code == 0
    assert Path("s.html").read_text().count('alt="The picture"') == 2


def swelling(name, size, head=b"\xff\xd8\xff"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(name, "w") as member:
            member.write(head)
            for _ in range(size >> 24):
                member.write(bytes(1 << 24))
        archive.writestr("good.jpg", CAT)
    return file.getvalue()


def nested(depth, copies=1):
    content = zipped({"a.jpg": CAT})
    for _ in range(depth - 1):
        content = zipped({f"{number}.zip": content for number in range(copies)})
    return content


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_the_limits_hold_under_a_memory_cap():
    Path("swells.zip").write_bytes(swelling("bomb.jpg", 700_000_000))
    Path("deep.zip").write_bytes(nested(walk.DEEPEST + 1))
    Path("wide.zip").write_bytes(nested(walk.DEEPEST + 1, copies=2))
    Path("fine.zip").write_bytes(nested(walk.DEEPEST))
    Path("many.zip").write_bytes(
        zipped(dict.fromkeys(map(str, range(entries.MOST_MEMBERS + 1)), b""), zipfile.ZIP_STORED)
    )
    command = f'ulimit -v 900000; exec "{sys.executable}" -m forensic_cli index *.zip --index index'
    done = subprocess.run(
        command,
        shell=True,
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
    )
    for line in (
        "bomb.jpg: expands too far",
        "nested too deeply",
        "many.zip: too many members",
        "the rest was not read",
    ):
        assert line in done.stderr
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "2 added, 14 failed")


def test_a_member_that_kills_its_reader_costs_only_itself(monkeypatch):
    events = unpacker.Unpacker._events

    def killing(self, walk_):
        for event in events(self, walk_):
            yield event
            if isinstance(event, walk.Reading) and event.item.name.endswith("bad.pdf"):
                self._worker.process.kill()

    monkeypatch.setattr(unpacker.Unpacker, "_events", killing)
    content = zipped({"a.jpg": CAT, "bad.pdf": pdf([([CAT], "")]), "b.jpg": CUP})
    assert list(contents("a.zip", content).items()) == [
        ("!/a.jpg", CAT),
        ("!/bad.pdf", unpacker.DIED),
        ("!/b.jpg", CUP),
    ]
