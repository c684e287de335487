"""Provenance in plain words, for the terminal and the report."""

from typing import Any

from forensic_cli.results import AiUse, CredentialStatus, ThumbnailStatus

CREDENTIALS = {
    CredentialStatus.TRUSTED: "valid (the file is unchanged since signing), and a trust list vouches for the signer",
    CredentialStatus.VALID_UNTRUSTED: "valid (the file is unchanged since signing), but the signer is not verified",
    CredentialStatus.EXPIRED: "the file is unchanged since signing, but the signer's certificate has expired",
    CredentialStatus.ALTERED: "altered: the file or its credentials changed after signing",
    # Earlier releases stored altered and expired ones as invalid too.
    CredentialStatus.INVALID: "invalid: they fail a check",
    CredentialStatus.REMOTE: "kept at a web address, which was not visited",
    CredentialStatus.UNREADABLE: "present, but unreadable",
}
USES: dict[str, str] = {
    AiUse.GENERATED: "made by a generative model",
    AiUse.EDITED: "edited with a generative model",
    AiUse.POSSIBLE: "AI may have had a part",
    AiUse.ENHANCED: "only enhanced",
}
THUMBNAILS = {
    ThumbnailStatus.MATCHES: "matches the picture",
    ThumbnailStatus.DIFFERS: "differs from the picture, as after an edit or a mere crop",
}


def describe_declaration(use: str, source: str, tool: str | None = None, **_: Any) -> str:
    return f"{source}: {USES.get(use, use)}" + (f" ({tool})" if tool else "")


def describe_provenance(provenance: dict[str, Any] | None) -> dict[str, str]:
    """By label, whatever a record's `provenance` has to say."""
    if not provenance:
        return {}
    credentials = provenance["c2pa"]
    declared = "; ".join(describe_declaration(**each) for each in provenance["declarations"])
    signer = "signer" if credentials["status"] == CredentialStatus.TRUSTED else "named signer"
    details = [
        credentials["signer"] and f"{signer}: {credentials['signer']}",
        credentials["generator"] and f"made with {credentials['generator']}",
        ", ".join(credentials["problems"]),
    ]
    facts = {
        "Camera": provenance["camera"],
        "Taken": provenance["taken"],
        "Modified": provenance["modified"] != provenance["taken"] and provenance["modified"],
        "Software": "; ".join(provenance["software"]),
        "Declared AI use": declared or provenance["declared_ai"],
        "Embedded thumbnail": THUMBNAILS.get(provenance["thumbnail"]),
        "Content Credentials": "; ".join(filter(None, [CREDENTIALS.get(credentials["status"]), *details])),
        "GPS": provenance["gps"] and "{}, {}".format(*provenance["gps"]),
        "Metadata": provenance["metadata_damaged"] and "partly unreadable",
    }
    return {label: fact for label, fact in facts.items() if fact}


def describe_cover(text: str, shapes: int) -> str:
    things = [f'the text "{text}"'] * bool(text) + [f"{shapes} shape{'s' * (shapes > 1)}"] * bool(shapes)
    return f"The PDF lays {' and '.join(things) or 'text'} over this picture, so the page shows something else."


def describe_container(container: dict[str, Any]) -> str:
    facts = (f"{key.replace('_', ' ')}: {value}" for key, value in container["facts"].items() if value)
    return "; ".join([container["format"], *facts])
