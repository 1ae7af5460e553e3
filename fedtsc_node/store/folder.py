"""A node's folder: its settings, its keys and its peers' cards."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from fedtsc_client.checks import real
from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.storage import write_atomically
from fedtsc_client.wire.channels import Credentials
from fedtsc_client.wire.connection import MODELS, NODE_CERTIFICATE, OPERATOR_CERTIFICATE, OPERATOR_KEY
from fedtsc_node.policy.limits import DEFAULT_LINK_SECONDS, DEFAULT_MEMORY_GB, LINK_SECONDS
from fedtsc_node.store.audit import AuditLog
from fedtsc_node.store.datasets import Datasets
from fedtsc_node.store.identity import Card, check_address, check_name, new_credentials

FORMAT = 1
CARD = "card.json"
SETTINGS = "node.json"
NODE_KEY = "node.key"


class NodeFolder:
    """Peers and data sets are read afresh for each job, so changing them needs no restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            settings = json.loads((path / SETTINGS).read_bytes())
            if settings["format"] > FORMAT:
                raise SetupError(f"{path} was made by a newer FedTSC; upgrade this one")
            self.name: str = settings["name"]
            self.listen: str = settings["listen"]
            self.memory_bytes = float(settings["memory_gb"]) * 1e9
            link_seconds = settings.get("link_seconds", DEFAULT_LINK_SECONDS)
            self.link_seconds = real("link_seconds", link_seconds, *LINK_SECONDS)
        except (DataError, ValueError, KeyError, TypeError) as error:
            example = {
                "format": FORMAT,
                "name": "NAME",
                "listen": "HOST:PORT",
                "memory_gb": DEFAULT_MEMORY_GB,
            }
            raise SetupError(
                f"{path / SETTINGS} is damaged ({error}); write it again as {json.dumps(example)}"
            ) from None
        except OSError as error:
            raise SetupError(
                f"{path} is not a node's folder ({error}); make one with: fedtsc node init"
            ) from None
        if os.geteuid() == 0 and (owner := path.stat().st_uid):
            raise SetupError(
                f"files that root writes in {path} would break the node; run this with: sudo -u '#{owner}'"
            )
        self.audit = AuditLog(path / "audit.jsonl", self.name)
        self.datasets = Datasets(path / "datasets", self.name, self.audit)

    @classmethod
    def create(
        cls, path: Path, name: str, listen: str, address: str, memory_gb: float = DEFAULT_MEMORY_GB
    ) -> Self:
        """An empty `address` makes a node that only dials out."""
        check_name(name, "a party's name")
        address = address and check_address(address)
        settings = {
            "format": FORMAT,
            "name": name,
            "listen": check_address(listen, 0),
            "memory_gb": memory_gb,
        }
        if path.exists() and any(path.iterdir()):
            raise SetupError(f"{path} is not empty, and a node's keys are never overwritten")
        for folder in (path, path / "peers", path / "datasets", path / MODELS):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
        _write_keys(path, name, address, new_credentials())
        write_atomically(path / SETTINGS, json.dumps(settings, indent=2).encode())
        return cls(path)

    def renew(self) -> None:
        """New keys and a new card, which every peer must add again."""
        _write_keys(self.path, self.name, self.card().address, new_credentials())

    def card(self) -> Card:
        return Card.read(self.path / CARD)

    def credentials(self) -> Credentials:
        return self._key_pair(NODE_KEY, NODE_CERTIFICATE)

    def operator_certificate(self) -> bytes:
        return self._key_pair(OPERATOR_KEY, OPERATOR_CERTIFICATE).certificate

    def peers(self) -> dict[str, Card]:
        """Those whose cards are whole, so that a damaged one fails no job without that peer."""
        cards = []
        for path in sorted((self.path / "peers").glob("*.json")):
            with suppress(DataError):
                cards.append(Card.read(path))
        return {card.name: card for card in cards}

    def check_cards(self, names: Collection[str] = ()) -> None:
        """Raises if the card of any of these peers, or by default of any at all, is damaged."""
        whole = self.peers()
        for path in (self.path / "peers").glob("*.json"):
            # A card that no longer exists has just been removed.
            if path.stem not in whole and path.stem in (names or [path.stem]) and path.exists():
                raise SetupError(
                    f"{self.name}'s card of {path.stem} is damaged; add it again with: fedtsc peers add"
                )

    def _key_pair(self, key_file: str, certificate_file: str) -> Credentials:
        try:
            pair = Credentials(
                (self.path / key_file).read_bytes(), (self.path / certificate_file).read_bytes()
            )
            if (
                load_pem_private_key(pair.key, None).public_key()
                != x509.load_pem_x509_certificate(pair.certificate).public_key()
            ):
                raise ValueError
        except ValueError, FileNotFoundError:
            raise SetupError(
                f"{self.name}'s {key_file} or {certificate_file} is damaged; restore them, or run: "
                "fedtsc node renew"
            ) from None
        return pair

    def add_peer(self, card: Card, renewed: bool = False) -> None:
        """A known party's card may change its address, and its certificate only if `renewed`."""
        for known in (self.card(), *self.peers().values()):
            same_certificate = known.certificate == card.certificate
            if not (same_certificate or known.name.casefold() == card.name.casefold()):
                continue
            if known.name == self.name:
                raise SetupError(f"that card has this node's own name or certificate ({self.name})")
            if known.name != card.name:
                raise SetupError(
                    f"the peer {known.name} has that name or certificate already; remove it first"
                )
            if not (same_certificate or renewed):
                raise SetupError(
                    f"{known.name} is known by another certificate; if it has renewed, pass --renewed"
                )
        write_atomically(self.path / "peers" / f"{card.name}.json", card.encode())

    def remove_peer(self, name: str) -> None:
        if name not in [path.stem for path in (self.path / "peers").glob("*.json")]:
            raise SetupError(f"{self.name} has no peer named {name!r}")
        # Consent was given to the holder of this card, not to whoever takes the name next.
        for dataset in self.datasets.names():
            with self.datasets.changing_terms(dataset) as terms:
                terms.forget(name)
        (self.path / "peers" / f"{name}.json").unlink()


def _write_keys(path: Path, name: str, address: str, node: Credentials) -> None:
    operator = new_credentials()
    write_atomically(path / NODE_KEY, node.key)
    write_atomically(path / NODE_CERTIFICATE, node.certificate)
    write_atomically(path / OPERATOR_KEY, operator.key)
    write_atomically(path / OPERATOR_CERTIFICATE, operator.certificate)
    write_atomically(path / CARD, Card(name, address, node.certificate).encode(), 0o644)
