"""Provenance in plain words, for the terminal and the report."""

from typing import Any

from forensic_cli.results import CredentialStatus, ThumbnailStatus

CREDENTIALS = {
    CredentialStatus.VALID_UNTRUSTED: "valid (the file is unchanged since signing), but the signer is not verified",
    CredentialStatus.INVALID: "invalid: the file or its credentials changed after signing, or were badly signed",
    CredentialStatus.REMOTE: "kept at a web address, which was not visited",
    CredentialStatus.UNREADABLE: "present, but unreadable",
}
THUMBNAILS = {
    ThumbnailStatus.MATCHES: "matches the picture",
    ThumbnailStatus.DIFFERS: "differs from the picture, as after an edit or a mere crop",
}


def describe_provenance(provenance: dict[str, Any] | None) -> dict[str, str]:
    """By label, whatever a record's `provenance` has to say."""
    if not provenance:
        return {}
    credentials = provenance["c2pa"]
    details = [
        credentials["signer"] and f"named signer: {credentials['signer']}",
        credentials["generator"] and f"made with {credentials['generator']}",
        ", ".join(credentials["problems"]),
    ]
    facts = {
        "Camera": provenance["camera"],
        "Taken": provenance["taken"],
        "Modified": provenance["modified"] != provenance["taken"] and provenance["modified"],
        "Software": "; ".join(provenance["software"]),
        "Declared AI use": provenance["declared_ai"],
        "Embedded thumbnail": THUMBNAILS.get(provenance["thumbnail"]),
        "Content Credentials": "; ".join(filter(None, [CREDENTIALS.get(credentials["status"]), *details])),
        "GPS": provenance["gps"] and "{}, {}".format(*provenance["gps"]),
        "Metadata": provenance["metadata_damaged"] and "partly unreadable",
    }
    return {label: fact for label, fact in facts.items() if fact}
