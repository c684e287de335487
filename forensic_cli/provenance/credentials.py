"""C2PA Content Credentials, checked with all of the library's network access off."""

import io
import json
from typing import Any

from forensic_cli.errors import reason
from forensic_cli.imaging.loader import Picture
from forensic_cli.provenance.claims import ai_source, clean
from forensic_cli.results import Credentials, CredentialStatus

# Left alone, the library visits addresses that it finds in the image, which would tell the sender who is looking.
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"decode_identity_assertions": False, "allowed_network_hosts": []},
}
UNTRUSTED = "signingCredential.untrusted"


def read_credentials(picture: Picture, linked: bool) -> tuple[Credentials, str | None]:
    """The credentials, and any AI use that they declare. `linked`: the XMP points to credentials."""
    if b"c2pa" not in picture.content and not linked:  # the label of their box; most files are spared the import
        return Credentials(CredentialStatus.NONE), None
    import c2pa

    try:
        with (
            c2pa.Context.from_dict(OFFLINE) as context,
            c2pa.Reader(str(picture.format).lower(), io.BytesIO(picture.content), context=context) as reader,
        ):
            store = json.loads(reader.json())
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return Credentials(CredentialStatus.NONE), None
    except c2pa.C2paError as error:
        if "remote" in str(error).casefold():
            return Credentials(CredentialStatus.REMOTE), None
        return Credentials(CredentialStatus.UNREADABLE, problems=[clean(reason(error))]), None

    manifests = store.get("manifests", {})
    active = manifests.get(store.get("active_manifest"), {})
    valid = store.get("validation_state") in ("Valid", "Trusted")  # no trust list ships, so no signer is vouched for
    status = CredentialStatus.VALID_UNTRUSTED if valid else CredentialStatus.INVALID
    generator = active.get("claim_generator") or (active.get("claim_generator_info") or [{}])[0].get("name")
    credentials = Credentials(
        status,
        signer=clean(active.get("signature_info", {}).get("issuer")) or None,
        generator=clean(generator) or None,
        problems=sorted({clean(entry["code"]) for entry in store.get("validation_status", [])} - {UNTRUSTED}),
    )
    sources = _ai_sources([active, *manifests.values()])
    return credentials, f"C2PA ({status}): {sources[0]}" if sources else None


def _ai_sources(manifests: list[dict[str, Any]]) -> list[str]:
    """In the file's own actions, then in those of what it was made from."""
    actions = [
        action
        for manifest in manifests
        for assertion in manifest.get("assertions", [])
        if assertion["label"].startswith("c2pa.actions") and isinstance(assertion["data"], dict)
        for action in assertion["data"].get("actions") or []
        if isinstance(action, dict)
    ]
    return list(filter(None, (ai_source(clean(action.get("digitalSourceType"))) for action in actions)))
