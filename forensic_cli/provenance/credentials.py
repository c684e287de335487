"""C2PA Content Credentials, checked with all of the library's network access off."""

import io
import json
import re
from typing import Any

from forensic_cli.errors import reason
from forensic_cli.imaging.loader import Picture
from forensic_cli.provenance.history import generator_of, manifest_declarations
from forensic_cli.provenance.trust import SIGNERS, Trust
from forensic_cli.provenance.values import as_dict, clean, dicts_in
from forensic_cli.results import Credentials, CredentialStatus, Declaration

# Left alone, the library visits addresses that it finds in the image, which would tell the sender who is looking.
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"decode_identity_assertions": False, "allowed_network_hosts": []},
}
TRUSTED, UNTRUSTED = "signingCredential.trusted", "signingCredential.untrusted"
EXPIRED = {"signingCredential.expired", "claimSignature.outsideValidity"}
ILL_FORMED = {"assertion.action.malformed", "claim.malformed"}  # as ChatGPT's of 2025 are, by today's rules
CHANGED = re.compile(r"(assertion\.\w*[Hh]ash\w*|claimSignature|ingredient\.\w+)\.mismatch")
BOUND = re.compile(r"assertion\.\w+Hash\.match")


def read_credentials(picture: Picture, linked: bool, trust: Trust) -> tuple[Credentials, list[Declaration]]:
    """The credentials, and any AI use that they declare. `linked`: the XMP points to credentials."""
    if not linked and b"jumdc2pa" not in picture.content:  # the start of their box; most files are spared the import
        return Credentials(CredentialStatus.NONE), []
    import c2pa

    try:
        store = _read_store(picture, trust.settings(time_stamps=False))
        status, problems = judge_results(as_dict(store.get("validation_results")))
        if EXPIRED.intersection(problems):  # a trusted time stamp may show that it was signed in time
            store = _read_store(picture, trust.settings(time_stamps=True))
            results = as_dict(store.get("validation_results"))
            status, problems = judge_results(results, may_trust=results.get("trustListUri") in (SIGNERS, None))
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return Credentials(CredentialStatus.NONE), []
    except (c2pa.C2paError, ValueError, RecursionError) as error:
        if "remote" in str(error).casefold():
            return Credentials(CredentialStatus.REMOTE), []
        return Credentials(CredentialStatus.UNREADABLE, problems=[clean(reason(error))]), []

    active = as_dict(as_dict(store.get("manifests")).get(clean(store.get("active_manifest"))))
    signer = clean(as_dict(active.get("signature_info")).get("issuer")) or None
    credentials = Credentials(status, signer, generator_of(active), problems)
    return credentials, list(manifest_declarations(store, f"C2PA ({status})"))


def judge_results(results: dict[str, Any], may_trust: bool = True) -> tuple[CredentialStatus, list[str]]:
    """The status and its problems. The library itself calls an old certificate and a changed file alike `Invalid`."""
    active = as_dict(results.get("activeManifest"))
    passed, failed = _codes(active, "success"), _codes(active, "failure") - {UNTRUSTED}
    for ingredient in dicts_in(results.get("ingredientDeltas")):  # an old original does not age what is made of it
        failed |= _codes(as_dict(ingredient.get("validationDeltas")), "failure") - {UNTRUSTED, *EXPIRED}
    unchanged = "claimSignature.validated" in passed and any(map(BOUND.fullmatch, passed))
    if any(map(CHANGED.fullmatch, failed)):
        status = CredentialStatus.ALTERED
    elif unchanged and failed & EXPIRED and failed <= EXPIRED | ILL_FORMED:
        status = CredentialStatus.EXPIRED
    elif failed or not unchanged:
        status = CredentialStatus.INVALID
    else:
        status = CredentialStatus.TRUSTED if may_trust and TRUSTED in passed else CredentialStatus.VALID_UNTRUSTED
    return status, sorted(failed)


def _read_store(picture: Picture, trust: dict[str, Any]) -> dict[str, Any]:
    import c2pa

    with (
        c2pa.Context.from_dict(OFFLINE | {"trust": trust}) as context,
        c2pa.Reader(str(picture.format).lower(), io.BytesIO(picture.content), context=context) as reader,
    ):
        return json.loads(reader.json())


def _codes(results: dict[str, Any], outcome: str) -> set[str]:
    return {clean(entry.get("code")) for entry in dicts_in(results.get(outcome))}
