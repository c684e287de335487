import datetime
import http.server
import io
import threading

import c2pa
import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from PIL import ExifTags, Image, PngImagePlugin

from forensic_cli.imaging.loader import load_picture
from forensic_cli.imaging.operations import encode, shrink_to
from forensic_cli.provenance.credentials import OFFLINE
from forensic_cli.provenance.reader import read_provenance

GENERATED = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
CAPTURED = "http://cv.iptc.org/newscodes/digitalsourcetype/digitalCapture"


def provenance(content, **options):
    return read_provenance(load_picture(content), **options)


def camera_exif():
    exif = Image.Exif()
    exif.update(
        {0x010F: "Canon", 0x0110: "Canon EOS 5D\0\0", 0x0131: "Adobe Photoshop 25", 0x0132: "2024:05:06 07:08:09"}
    )
    exif.get_ifd(ExifTags.IFD.Exif)[0x9003] = "2023:01:02 03:04:05"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33.0, 51.0, 36.0), 3: "E", 4: (151.0, 12.0, 0.0)})
    return exif


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dcterms="http://purl.org/dc/terms/" '
        f'xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_exif_is_read_and_gps_only_on_request(photo, format_):
    content = encode(photo, format_, exif=camera_exif().tobytes())
    found = provenance(content)
    assert (found.camera, found.software) == ("Canon EOS 5D", ["Adobe Photoshop 25"])
    assert (found.taken, found.modified, found.gps) == ("2023-01-02 03:04:05", "2024-05-06 07:08:09", None)
    assert provenance(content, gps=True).gps == (-33.86, 151.2)


def test_metadata_never_moves_the_score(forensic, model, tmp_path, photo):
    (tmp_path / "bare.jpg").write_bytes(encode(photo, "JPEG"))
    declared = xmp(f'ext:DigitalSourceType="{GENERATED}"')
    (tmp_path / "tagged.jpg").write_bytes(encode(photo, "JPEG", exif=camera_exif(), xmp=declared))
    bare, tagged = forensic("detect", "bare.jpg", "tagged.jpg", "--json", "--model", model).records
    assert tagged["provenance"]["declared_ai"]
    assert (bare["score"], bare["evidence"]) == (tagged["score"], tagged["evidence"])


@pytest.mark.parametrize(
    "packet",
    [
        xmp(f'ext:DigitalSourceType="{GENERATED}" xmp:CreatorTool="Firefly"'),
        xmp("", f'<ext:DigitalSourceType rdf:resource="{GENERATED}"/><xmp:CreatorTool>Firefly</xmp:CreatorTool>'),
    ],
)
def test_xmp_is_read_in_both_spellings(photo, packet):
    found = provenance(encode(photo, "JPEG", xmp=packet))
    assert (found.declared_ai, found.software) == ("XMP: made by a generative model", ["Firefly"])


def test_a_generators_settings_declare_it(photo):
    def declared(text):
        chunks = PngImagePlugin.PngInfo()
        chunks.add_text("parameters", text)
        return provenance(encode(photo, "PNG", pnginfo=chunks)).declared_ai

    assert declared("a cup\nSteps: 20, Sampler: Euler a, CFG scale: 7")
    assert not declared("exposure 1/60")


@pytest.mark.parametrize("packet", [b"<x:xmp", b'<!DOCTYPE a [<!ENTITY b SYSTEM "a.txt">]><a>&b;</a>', b"\xff\xfe\x00"])
def test_bad_xmp_costs_only_itself(photo, packet):
    found = provenance(encode(photo, "JPEG", exif=camera_exif(), xmp=packet))
    assert (found.camera, found.metadata_damaged) == ("Canon EOS 5D", True)


def with_thumbnail(pixels, thumbnail):
    small = encode(thumbnail, "JPEG")
    entries = b"".join(
        tag.to_bytes(2) + b"\0\4\0\0\0\1" + value.to_bytes(4) for tag, value in ((0x0201, 44), (0x0202, len(small)))
    )
    return encode(pixels, "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\0\0\0\0\x0e\0\2" + entries + bytes(4) + small)


def test_a_stale_thumbnail_is_noticed(photo):
    thumbnail = shrink_to(photo, 120)
    barred = np.pad(thumbnail, ((5, 5), (0, 0), (0, 0)))
    edited = photo.copy()
    edited[20:55, 20:55] = (40, 90, 200)
    cases = (photo, thumbnail), (photo, barred), (edited, thumbnail), (photo[:, 90:], thumbnail)
    assert [provenance(with_thumbnail(*case)).thumbnail for case in cases] == ["matches"] * 2 + ["differs"] * 2


def certificate(name, key, issuer_key, extensions):
    def named(text):
        oids = x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME
        return x509.Name([x509.NameAttribute(oid, text) for oid in oids])

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    builder = x509.CertificateBuilder(named("Test root"), named(name), key.public_key(), 1, now - day, now + day)
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    for extension in (*extensions, *identifiers):
        builder = builder.add_extension(
            extension, critical=isinstance(extension, x509.KeyUsage | x509.BasicConstraints)
        )
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def signed(pixels, source=CAPTURED, responder=None):
    root, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    usage = [x509.KeyUsage(True, *[False] * 8), x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.EMAIL_PROTECTION])]
    if responder:
        where = x509.AccessDescription(
            x509.AuthorityInformationAccessOID.OCSP, x509.UniformResourceIdentifier(responder)
        )
        usage.append(x509.AuthorityInformationAccess([where]))
    chain = certificate("Test signer", key, root, [x509.BasicConstraints(False, None), *usage])
    chain += certificate("Test root", root, root, [x509.BasicConstraints(True, None)])
    signer = c2pa.Signer.from_callback(
        lambda data: key.sign(data, ec.ECDSA(hashes.SHA256())), c2pa.C2paSigningAlg.ES256, chain
    )
    actions = {"label": "c2pa.actions", "data": {"actions": [{"action": "c2pa.created", "digitalSourceType": source}]}}
    manifest = {"claim_generator_info": [{"name": "Test camera"}], "assertions": [actions]}
    out = io.BytesIO()
    c2pa.Builder(manifest, c2pa.Context.from_dict(OFFLINE)).sign(
        signer, "image/jpeg", io.BytesIO(encode(pixels, "JPEG")), out
    )
    return out.getvalue()


def test_valid_but_untrusted_is_told_from_invalid(photo):
    content = signed(photo)
    intact, altered = provenance(content), provenance(content[:-20] + bytes([content[-20] ^ 1]) + content[-19:])
    assert (intact.c2pa.status, intact.c2pa.signer, intact.c2pa.problems) == ("valid-untrusted", "Test signer", [])
    assert (altered.c2pa.status, altered.c2pa.problems) == ("invalid", ["assertion.dataHash.mismatch"])
    assert provenance(encode(photo, "JPEG", comment="c2pa")).c2pa.status == "none"
    assert intact.declared_ai is None


def test_credentials_can_declare_ai(photo):
    assert provenance(signed(photo, GENERATED)).declared_ai == "C2PA (valid-untrusted): made by a generative model"


@pytest.fixture
def server(monkeypatch):
    """A loopback address, and the paths that were asked of it."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_POST = do_GET

    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", asked
        listening.shutdown()


def test_addresses_in_an_image_are_never_visited(photo, server):
    address, asked = server
    linking = encode(photo, "JPEG", xmp=xmp(f'dcterms:provenance="{address}/manifest.c2pa"'))
    assert provenance(linking).c2pa.status == "remote"
    assert provenance(signed(photo, responder=f"{address}/ocsp")).c2pa.status == "valid-untrusted"
    assert asked == []

    # The mock would have noticed: left to its defaults, the library does come.
    allowing = c2pa.Context.from_dict({"core": {"allowed_network_hosts": [address]}})
    with pytest.raises(c2pa.C2paError):
        c2pa.Reader("jpeg", io.BytesIO(linking), context=allowing)
    assert asked == ["/manifest.c2pa"]
