"""Whose signatures are trusted: C2PA's own lists, which lie in this folder, and any that the user adds."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from forensic_cli.errors import UsageError, reason

FOLDER = Path(__file__).parent
DATE = "2026-08-13"  # of the shipped lists
SIGNERS = "signers"  # the name by which a result says which list vouched
LARGEST = 1 << 22  # bytes
# A signer's certificate needs one of these: e-mail, documents, Microsoft's for C2PA (on Samsung's too), C2PA's own.
KEY_USAGES = ("1.3.6.1.5.5.7.3.4", "1.3.6.1.5.5.7.3.36", "1.3.6.1.4.1.311.76.59.1.9", "1.3.6.1.4.1.62558.2.1")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")

PemFile = str | os.PathLike[str]


@dataclass(frozen=True)
class Trust:
    """It holds the certificates themselves, so that every worker of a scan trusts the same."""

    added: tuple[str, ...] = ()  # the user's, each in PEM
    files: tuple[Path, ...] = ()  # that they came from

    def settings(self, time_stamps: bool) -> dict[str, Any]:
        """For c2pa-python, which lets any anchor vouch for a signer, even one that is listed for time stamps only."""
        added = "".join(self.added)
        anchors = [{"trust_kind": "manifest", "trust_uri": SIGNERS, "trust_anchors": self._signers}]
        anchors[0] |= {"allowed_list": added} if added else {}  # a signer's own certificate is no anchor
        anchors += [{"trust_kind": "tsa", "trust_anchors": self._time_stamps}] * time_stamps
        return {"trust_config": "\n".join(KEY_USAGES), "anchors": anchors}

    @cached_property
    def identity(self) -> dict[str, Any]:
        """For a record's `tool`."""
        digest = hashlib.sha256((self._signers + self._time_stamps).encode()).hexdigest()
        return {"date": DATE, "added": len(self.added), "sha256": digest}

    @cached_property
    def _signers(self) -> str:
        return "".join([*_certificates(FOLDER / "C2PA-TRUST-LIST.pem"), *self.added])

    @cached_property
    def _time_stamps(self) -> str:
        """Of two lists that hold a certificate, the library would name either."""
        return "".join(each for each in _certificates(FOLDER / "C2PA-TSA-TRUST-LIST.pem") if each not in self._signers)


SHIPPED = Trust()


def open_trust(files: PemFile | Iterable[PemFile] | None) -> Trust:
    """Raises UsageError for a file that cannot be used."""
    paths = tuple(map(Path, [files] if isinstance(files, str | os.PathLike) else files or []))
    added = {certificate for path in paths for certificate in _checked(path)}
    return Trust(tuple(sorted(added)), paths) if added else SHIPPED


def _checked(file: Path) -> list[str]:
    import ssl

    try:
        certificates = _certificates(file)
        if not certificates:
            raise UsageError(f"the trust list {file} holds no certificate in PEM form")
        # Left to c2pa-python, a broken one would be blamed on each picture.
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata="".join(certificates))
    except (ssl.SSLError, TypeError) as error:
        raise UsageError(f"the trust list {file} holds a damaged certificate") from error
    except OSError as error:
        raise UsageError(f"cannot read the trust list {file}: {reason(error)}") from error
    return certificates


def _certificates(file: Path) -> list[str]:
    """Each in one spelling. Comments and private keys are left behind."""
    with file.open("rb") as stream:
        content = stream.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise UsageError(f"the trust list {file} is over {LARGEST >> 20} MiB")
    text = content.replace(b"\0", b"").decode("latin-1")  # PowerShell saves UTF-16
    bodies = ("\n".join(re.findall(".{1,64}", "".join(body.split()))) for body in _CERTIFICATE.findall(text))
    return [f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n" for body in bodies]
