"""Gathering a picture's provenance."""

from forensic_cli.imaging.loader import Picture
from forensic_cli.provenance.claims import Fields
from forensic_cli.provenance.credentials import read_credentials
from forensic_cli.provenance.generators import settings_declarations
from forensic_cli.provenance.labels import tc260_declarations, xmp_declarations
from forensic_cli.provenance.notes import gather_notes
from forensic_cli.provenance.thumbnail import compare_thumbnail
from forensic_cli.provenance.trust import SHIPPED, Trust
from forensic_cli.provenance.wording import describe_declaration
from forensic_cli.provenance.xmp import read_xmp
from forensic_cli.results import AiUse, Provenance

MOST_DECLARATIONS = 10


def read_provenance(picture: Picture, gps: bool = False, trust: Trust = SHIPPED) -> Provenance:
    metadata = picture.metadata
    xmp = read_xmp([metadata.xmp, *metadata.more_xmp])
    notes, too_long = gather_notes(metadata, xmp)
    fields = Fields(metadata, xmp.own)
    credentials, signed = read_credentials(picture, "provenance" in xmp.own, trust)
    found = [*signed, *xmp_declarations(xmp), *tc260_declarations(xmp, notes), *settings_declarations(notes)]
    declarations = sorted(dict.fromkeys(found), key=lambda each: list(AiUse).index(each.use))[:MOST_DECLARATIONS]
    return Provenance(
        camera=fields.camera(),
        taken=fields.taken(),
        modified=fields.modified(),
        software=fields.software(),
        declared_ai=next((describe_declaration(**vars(each)) for each in declarations if each.use.decides), None),
        thumbnail=compare_thumbnail(picture),
        c2pa=credentials,
        gps=fields.position() if gps else None,
        metadata_damaged=metadata.damaged or xmp.damaged or too_long,
        declarations=declarations,
    )
