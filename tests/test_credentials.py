"""Content Credentials, on files that are signed here."""

import datetime
import http.server
import io
import json
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager

import c2pa
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from helpers import EDITED, GENERATED, SOURCE_TYPE, provenance, xmp

from forensic_cli import Analyzer
from forensic_cli.imaging.operations import encode
from forensic_cli.provenance import trust
from forensic_cli.provenance.credentials import OFFLINE, judge_results
from forensic_cli.provenance.history import manifest_declarations

CAPTURED = SOURCE_TYPE + "digitalCapture"
DAY = 86400


def certificate(name, key, issuer_key, extensions, seconds=DAY):
    def named(text):
        oids = x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME
        return x509.Name([x509.NameAttribute(oid, text) for oid in oids])

    start, end = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=each) for each in (-DAY, seconds))
    builder = x509.CertificateBuilder(named("Test root"), named(name), key.public_key(), 1, start, end)
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    for extension in (*extensions, *identifiers):
        critical = isinstance(extension, x509.KeyUsage | x509.BasicConstraints | x509.ExtendedKeyUsage)
        builder = builder.add_extension(extension, critical)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


class Signer:
    def __init__(self, usage="1.3.6.1.5.5.7.3.4", responder=None, seconds=DAY):
        root, self.key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        own = [x509.KeyUsage(True, *[False] * 8), x509.ExtendedKeyUsage([x509.ObjectIdentifier(usage)])]
        if responder:
            where = x509.UniformResourceIdentifier(responder)
            access = x509.AccessDescription(x509.AuthorityInformationAccessOID.OCSP, where)
            own.append(x509.AuthorityInformationAccess([access]))
        self.usage = usage
        self.leaf = certificate("Test signer", self.key, root, [x509.BasicConstraints(False, None), *own], seconds)
        signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)
        self.root = certificate("Test root", root, root, [x509.BasicConstraints(True, None), signs_certificates])

    def sign(self, pixels, source=CAPTURED, then=(), ingredient=None, format_="JPEG", stamps=None):
        """`then` are further actions. `ingredient` is a relationship and a JPEG. `stamps` is an address."""
        chain = self.leaf + self.root
        signer = c2pa.Signer.from_callback(
            lambda data: self.key.sign(data, ec.ECDSA(hashes.SHA256())),
            c2pa.C2paSigningAlg.ES256,
            chain,
            stamps,
        )
        opened = ingredient and ingredient[0] == "parentOf"
        actions = [*[{"action": "c2pa.created", "digitalSourceType": source}] * (not opened), *then]
        assertions = [{"label": "c2pa.actions", "data": {"actions": actions}}] * bool(actions)
        settings = OFFLINE | ({"core": {"allowed_network_hosts": [stamps]}} if stamps else {})
        context = c2pa.Context.from_dict(settings | {"trust": {"trust_config": self.usage}})
        builder = c2pa.Builder({"claim_generator_info": [{"name": "Test camera"}], "assertions": assertions}, context)
        if opened:
            builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
        if ingredient:
            builder.add_ingredient({"relationship": ingredient[0]}, "image/jpeg", io.BytesIO(ingredient[1]))
        out = io.BytesIO()
        builder.sign(signer, f"image/{format_.lower()}", io.BytesIO(encode(pixels, format_)), out)
        return out.getvalue()


def altered(content):
    return content[:-20] + bytes([content[-20] ^ 1]) + content[-19:]


def test_valid_but_untrusted_is_told_from_altered(photo):
    content = Signer().sign(photo)
    intact, changed = provenance(content), provenance(altered(content))
    assert (intact.c2pa.status, intact.c2pa.signer, intact.c2pa.problems) == ("valid-untrusted", "Test signer", [])
    assert (changed.c2pa.status, changed.c2pa.problems) == ("altered", ["assertion.dataHash.mismatch"])
    assert provenance(encode(photo, "JPEG", comment="jumdc2pa")).c2pa.status == "none"
    assert intact.declarations == []


def test_an_expired_certificate_is_no_change(forensic, model, photo):
    content = Signer(seconds=4).sign(photo, GENERATED)
    derived = Signer().sign(photo, ingredient=("parentOf", content))
    time.sleep(5)  # the library refuses to sign with one that has expired
    assert [provenance(each).c2pa.status for each in (content, altered(content), derived)] == [
        "expired",
        "altered",
        "valid-untrusted",
    ]
    said = forensic("detect", "-", "--model", model, stdin=content).out
    assert "unchanged since signing, but the signer's certificate has expired" in said
    assert said.startswith("forged")


def test_a_phones_certificate_may_sign(photo):
    assert provenance(Signer("1.3.6.1.4.1.311.76.59.1.9").sign(photo)).c2pa.status == "valid-untrusted"


def test_unchanged_is_said_only_of_a_file_whose_hash_was_checked():
    def status(*passed, failed=()):
        outcomes = {"success": [{"code": code} for code in passed], "failure": [{"code": code} for code in failed]}
        return judge_results({"activeManifest": outcomes})[0]

    assert status("claimSignature.validated", "assertion.bmffHash.match") == "valid-untrusted"
    assert status("claimSignature.validated", "assertion.hashedURI.match") == "invalid"
    old = "assertion.action.malformed", "signingCredential.expired"
    assert status("claimSignature.validated", "assertion.dataHash.match", failed=old) == "expired"
    assert (
        status("claimSignature.validated", "assertion.dataHash.match", failed=["signingCredential.invalid"])
        == "invalid"
    )


@pytest.mark.parametrize("part", ["root", "leaf"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trust_list_vouches_for_its_own_signers_only(tmp_path, photo, part, encoding):
    ours, theirs = Signer(), Signer()
    (tmp_path / "a.pem").write_text(f"Ours\n{getattr(ours, part)}", encoding, newline="\r\n")
    contents = ours.sign(photo), theirs.sign(photo), altered(ours.sign(photo))
    statuses = [provenance(each, trust=trust.open_trust(tmp_path / "a.pem")).c2pa.status for each in contents]
    assert statuses == ["trusted", "valid-untrusted", "altered"]


@pytest.mark.parametrize(("name", "status"), [("TRUST", "trusted"), ("TSA-TRUST", "valid-untrusted")])
def test_of_the_shipped_lists_only_that_of_signers_vouches_for_one(tmp_path, photo, monkeypatch, name, status):
    signer = Signer()
    for shipped in trust.FOLDER.glob("*.pem"):
        (tmp_path / shipped.name).write_text(shipped.read_text() + signer.root * (shipped.stem == f"C2PA-{name}-LIST"))
    assert trust.DATE in (trust.FOLDER / "README.md").read_text()
    monkeypatch.setattr(trust, "FOLDER", tmp_path)
    assert provenance(signer.sign(photo), trust=trust.Trust()).c2pa.status == status


def test_a_trust_list_reaches_workers_and_the_api_and_binds_a_resume(forensic, model, tmp_path, photo):
    signer = Signer()
    (tmp_path / "a.pem").write_text(signer.root)
    (tmp_path / "copy.pem").write_text(signer.root * 2)
    for name in "ab":
        (tmp_path / f"{name}.jpg").write_bytes(signer.sign(photo))
    scan = "detect", "a.jpg", "b.jpg", "--model", model, "--output", "scan.jsonl", "--resume", "--json"
    records = forensic(*scan, "--trust-list", "a.pem", "--workers", 2).records
    assert [record["provenance"]["c2pa"]["status"] for record in records] == ["trusted"] * 2
    assert "2 kept" in forensic(*scan, "--trust-list", "copy.pem").err
    refused = forensic(*scan)
    assert (refused.code, "other trust lists" in refused.err) == (2, True)
    assert Analyzer(model, trust_list="a.pem").detect("a.jpg").provenance.c2pa.status == "trusted"
    assert forensic("detect", "a.jpg", "--trust-list", "a.pem", "--csv", "a.pem", "--overwrite").code == 2

    del records[0]["tool"]["trust_list"]
    (tmp_path / "scan.jsonl").write_text(json.dumps(records[0]) + "\n")
    assert "no verdict on declared AI" in forensic(*scan).err


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (None, "cannot read"),
        ("", "holds no certificate"),
        ("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", "damaged"),
        ("-----BEGIN CERTIFICATE-----\né\n-----END CERTIFICATE-----", "damaged"),
    ],
)
def test_a_bad_trust_list_is_refused_before_any_work(forensic, tmp_path, text, problem):
    if text is not None:
        (tmp_path / "a.pem").write_text(text, "utf-8")
    outcome = forensic("detect", "a.jpg", "--trust-list", "a.pem")
    assert (outcome.code, problem in outcome.err) == (2, True)


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_credentials_can_declare_ai(photo, format_):
    declared = provenance(Signer().sign(photo, GENERATED, format_=format_)).declared_ai
    assert declared == "C2PA (valid-untrusted): made by a generative model (Test camera)"


@pytest.mark.parametrize(
    ("action", "source", "use"),
    [
        ("c2pa.edited", GENERATED, "edited"),
        ("c2pa.edited", EDITED, "edited"),
        ("c2pa.edited", SOURCE_TYPE + "algorithmicallyEnhanced", "enhanced"),
        ("c2pa.enhanced", EDITED, "enhanced"),
        ("c2pa.resized", GENERATED, "enhanced"),
    ],
)
def test_a_later_action_is_an_edit_or_an_enhancement(photo, action, source, use):
    then = [{"action": action, "digitalSourceType": source, "softwareAgent": {"name": "Brush"}}]
    (found,) = provenance(Signer().sign(photo, then=then)).declarations
    assert (found.use, found.tool) == (use, "Brush")


@pytest.mark.parametrize(
    ("relationship", "use"), [("parentOf", "generated"), ("componentOf", "edited"), ("inputTo", "possible")]
)
def test_a_generated_ingredient_counts_by_its_part_in_the_picture(photo, relationship, use):
    content = Signer().sign(photo, ingredient=(relationship, Signer().sign(photo, GENERATED)))
    assert [each.use for each in provenance(content).declarations] == [use]


def test_early_forms_of_generators_credentials_are_read():
    def uses(description):
        created = {"label": "actions", "data": [{"action": "c2pa.created", "description": description}]}
        wrapper = {"ingredients": [{"active_manifest": "inner", "relationship": "componentOf"}]}
        store = {"active_manifest": "own", "manifests": {"own": wrapper, "inner": {"assertions": [created]}}}
        return [each.use for each in manifest_declarations(store, "")]

    assert (uses("Generated with AI"), uses("Not generated with AI")) == (["generated"], [])


def test_odd_looped_and_unrelated_manifests_declare_nothing():
    generated = {"label": "stds.iptc", "data": {"Iptc4xmpExt:DigitalSourceType": GENERATED}}
    odd = [7, {"label": "c2pa.actions", "data": {"actions": [None, {"action": [], "parameters": 3}], "templates": 1}}]
    looped = {"assertions": odd, "ingredients": [{"active_manifest": "own", "relationship": {}}]}
    manifests = {"own": looped, "stray": {"assertions": [generated]}}
    found = [list(manifest_declarations({"active_manifest": each, "manifests": manifests}, "")) for each in manifests]
    assert list(map(len, found)) == [0, 1]


@contextmanager
def serving(monkeypatch, answer):
    """A loopback address. `answer` gets each request's path and body, and gives the reply or None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            reply = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(200 if reply else 404)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.end_headers()
            self.wfile.write(reply or b"")

        do_POST = do_GET

    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}"
        finally:
            listening.shutdown()


@pytest.fixture
def server(monkeypatch):
    """An address, and the paths that were asked of it."""
    asked = []
    with serving(monkeypatch, lambda path, _: asked.append(path)) as address:
        yield address, asked


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make time stamps")
def test_a_trusted_time_stamp_outlasts_the_certificate(tmp_path, photo, monkeypatch):
    clock = Signer(x509.ExtendedKeyUsageOID.TIME_STAMPING.dotted_string)
    key = clock.key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "clock.pem").write_bytes(clock.leaf.encode() + key)
    options = (
        "serial=serial",
        "signer_digest=sha256",
        "default_policy=1.2.3",
        "digests=sha256",
        "ess_cert_id_alg=sha256",
    )
    (tmp_path / "config").write_text("\n".join(["[clock]", *options, "signer_cert=clock.pem", "signer_key=clock.pem"]))

    def stamp(_, query):
        (tmp_path / "query").write_bytes(query)
        command = "openssl ts -reply -config config -section clock -queryfile query"
        return subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True).stdout

    signer = Signer(seconds=4)
    with serving(monkeypatch, stamp) as address:
        content = signer.sign(photo, stamps=address)
    time.sleep(5)
    monkeypatch.setattr(trust, "FOLDER", tmp_path)

    def status(signers, time_stamps):
        (tmp_path / "C2PA-TRUST-LIST.pem").write_text(signers)
        (tmp_path / "C2PA-TSA-TRUST-LIST.pem").write_text(time_stamps)
        return provenance(content, trust=trust.Trust()).c2pa.status

    other = Signer().root
    assert status(signer.root, other) == "expired"
    assert status(signer.root, clock.root + signer.root) == "trusted"
    assert status(other, clock.root + signer.root) == "valid-untrusted"


def test_addresses_in_an_image_are_never_visited(photo, server):
    address, asked = server
    linking = encode(photo, "JPEG", xmp=xmp(f'dcterms:provenance="{address}/manifest.c2pa"'))
    assert provenance(linking).c2pa.status == "remote"
    assert provenance(Signer(responder=f"{address}/ocsp").sign(photo)).c2pa.status == "valid-untrusted"
    assert asked == []

    # The mock would have noticed: left to its defaults, the library does come.
    allowing = c2pa.Context.from_dict({"core": {"allowed_network_hosts": [address]}})
    with pytest.raises(c2pa.C2paError):
        c2pa.Reader("jpeg", io.BytesIO(linking), context=allowing)
    assert asked == ["/manifest.c2pa"]
