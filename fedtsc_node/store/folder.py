"""A node's folder: its settings, its keys and its peers' cards."""

import json
from pathlib import Path
from typing import Self

from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.storage import write_atomically
from fedtsc_client.wire.channels import Credentials
from fedtsc_client.wire.connection import MODELS, NODE_CERTIFICATE, OPERATOR_CERTIFICATE, OPERATOR_KEY
from fedtsc_node.policy.limits import DEFAULT_MEMORY_GB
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
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SetupError(
                f"{path} is not a node's folder ({error}); make one with: fedtsc node init"
            ) from None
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
        return Credentials((self.path / NODE_KEY).read_bytes(), (self.path / NODE_CERTIFICATE).read_bytes())

    def operator_certificate(self) -> bytes:
        return (self.path / OPERATOR_CERTIFICATE).read_bytes()

    def peers(self) -> dict[str, Card]:
        cards = []
        for path in sorted((self.path / "peers").glob("*.json")):
            try:
                cards.append(Card.read(path))
            except DataError:
                # Otherwise the peer has just been removed.
                if path.exists():
                    raise
        return {card.name: card for card in cards}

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
        if name not in self.peers():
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
