"""Writing files without losing any: `claim` each output before the work, and write it atomically."""

from forensic_cli.files.claims import (
    check_claims,
    claim,
    claim_new_folder,
    is_scratch,
    require_new_folder,
)
from forensic_cli.files.kinds import FileKind, SealedKind, json_kind, table_kind
from forensic_cli.files.writing import (
    LineFile,
    is_stream,
    real,
    sha256_of,
    write_array,
    write_atomically,
    write_csv,
    write_error,
    write_json,
    write_text,
)

__all__ = [
    "FileKind",
    "LineFile",
    "SealedKind",
    "check_claims",
    "claim",
    "claim_new_folder",
    "is_scratch",
    "is_stream",
    "json_kind",
    "real",
    "require_new_folder",
    "sha256_of",
    "table_kind",
    "write_array",
    "write_atomically",
    "write_csv",
    "write_error",
    "write_json",
    "write_text",
]
