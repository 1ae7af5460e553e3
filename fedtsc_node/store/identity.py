"""Keys, self-signed certificates, and the public card by which parties know each other."""

import datetime
import json
import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fedtsc_client.errors import DataError
from fedtsc_client.wire.channels import TLS_NAME, Credentials

_LIFETIME = datetime.timedelta(days=3 * 365)
_CLOCK_SKEW = datetime.timedelta(days=1)


def check_name(name: object, what: str) -> str:
    """Names become file names and appear in other parties' messages."""
    if not (isinstance(name, str) and re.fullmatch(r"\w([\w .-]{0,46}\w)?", name)):
        raise DataError(
            f"{what} must be 1 to 48 letters, digits, spaces, dots or dashes, with a letter or digit "
            f"at each end, not {name!r:.60}"
        )
    return name


def check_address(address: object, least_port: int = 1) -> str:
    match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", str(address), re.ASCII)
    if not (match and least_port <= int(match[2]) <= 65535):
        raise DataError(f"an address must look like host:port, not {address!r:.60}")
    return str(address)


def new_credentials(lifetime: datetime.timedelta = _LIFETIME) -> Credentials:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    # A server looks its trusted certificates up by subject, so no two may share one.
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"FedTSC {secrets.token_hex(12)}")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return Credentials(private, certificate.public_bytes(pem))


def fingerprint(certificate: bytes) -> str:
    """SHA-256 of the certificate's exact bytes, in groups to read aloud."""
    return x509.load_pem_x509_certificate(certificate).fingerprint(hashes.SHA256()).hex(" ", 2)


def days_left(certificate: bytes) -> float:
    end = x509.load_pem_x509_certificate(certificate).not_valid_after_utc
    return (end - datetime.datetime.now(datetime.UTC)) / datetime.timedelta(days=1)


def too_early(card: Card) -> str:
    """Why the card's certificate is not valid yet, or "" if it is."""
    start = x509.load_pem_x509_certificate(card.certificate).not_valid_before_utc
    now = datetime.datetime.now(datetime.UTC)
    if start <= now:
        return ""
    return (
        f"{card.name}'s certificate is not valid until {start:%Y-%m-%d %H:%M} UTC, and this node's clock "
        f"says {now:%Y-%m-%d %H:%M}; set it or, if {card.name}'s was wrong, have it run `fedtsc node renew`"
    )


@dataclass(frozen=True)
class Card:
    name: str
    # Empty for a node that accepts no inbound connection.
    address: str
    certificate: bytes

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.certificate)

    def encode(self) -> bytes:
        fields = {"name": self.name, "address": self.address, "fingerprint": self.fingerprint}
        return json.dumps(fields | {"certificate": self.certificate.decode()}, indent=2).encode() + b"\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            fields = json.loads(path.read_bytes())
            # Written out again, so that the card pins one certificate however many the text held.
            certificate = x509.load_pem_x509_certificate(fields["certificate"].encode())
            card = cls(
                check_name(fields["name"], "a party's name"),
                check_address(fields["address"]) if fields["address"] else "",
                certificate.public_bytes(serialization.Encoding.PEM),
            )
            if card.fingerprint != fields["fingerprint"]:
                raise ValueError("its fingerprint is not that of its certificate")
            return card
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{path} is not a node's card: {error}") from None
