"""Gathering a picture's provenance."""

from forensic_cli.imaging.loader import Picture
from forensic_cli.provenance import claims
from forensic_cli.provenance.credentials import read_credentials
from forensic_cli.provenance.thumbnail import compare_thumbnail
from forensic_cli.results import Provenance


def read_provenance(picture: Picture, gps: bool = False) -> Provenance:
    metadata = picture.metadata
    xmp = claims.xmp_values(metadata.xmp)
    fields = claims.Fields(metadata, xmp or {})
    credentials, credited_to_ai = read_credentials(picture, linked=bool(fields.xmp.get("provenance")))
    return Provenance(
        camera=fields.camera(),
        taken=fields.taken(),
        modified=fields.modified(),
        software=fields.software(),
        declared_ai=credited_to_ai or fields.declared_ai(),
        thumbnail=compare_thumbnail(picture),
        c2pa=credentials,
        gps=fields.position() if gps else None,
        metadata_damaged=metadata.damaged or xmp is None,
    )
