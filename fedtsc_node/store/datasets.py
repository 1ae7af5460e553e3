"""A node's registered data sets, and the terms on which others may train with them."""

import datetime
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from fedtsc_client.data.rates import rates_differ
from fedtsc_client.data.series import LabelledSeries, check_unlabelled, in_channel_order
from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.storage import rename_durably, write_atomically
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.policy.terms import Terms
from fedtsc_node.store.audit import AuditLog
from fedtsc_node.store.identity import check_name
from fedtsc_node.store.locks import locked
from fedtsc_node.store.sealing import is_sealed, sealed, unsealed

_SERIES = "series.pb"
_TERMS = "terms.json"
_LOCK = "datasets.lock"


class Stored(NamedTuple):
    size: int
    written: datetime.datetime
    digest: str


class Datasets:
    def __init__(self, path: Path, owner: str, audit: AuditLog) -> None:
        self._path, self._owner, self._audit = path, owner, audit

    def names(self) -> list[str]:
        return sorted(entry.name for entry in self._path.iterdir() if not entry.name.startswith("."))

    def register(self, name: str, data: LabelledSeries, terms: Terms) -> None:
        """Keeps a frozen copy: two models that differ by one series would show that series."""
        self.check_free(name)
        with self._draft() as draft:
            write_atomically(draft / _SERIES, sealed(data.encode().SerializeToString()), 0o400)
            _write_terms(draft, terms)
            with self._locked():
                self.check_free(name)
                rename_durably(draft, self._path / name)
                self._grave(name).unlink(missing_ok=True)

    def check_free(self, name: str) -> None:
        if check_name(name, "a data set's name") in self.names():
            raise SetupError(
                f"{self._owner} has a data set named {name!r}, and a registered set is frozen; "
                "pass --replace to register a new version"
            )

    def replace(self, name: str, data: LabelledSeries) -> None:
        """One rename swaps the series, so the terms and the count of jobs are never touched."""
        with self._draft() as draft:
            write_atomically(draft / _SERIES, sealed(data.encode().SerializeToString()), 0o400)
            with self._locked():
                self._check_replacement(name, data)
                former, digest = self.stored(name).digest, _digest(draft / _SERIES)
                self._audit.write(
                    "", "dataset", action="replaced", dataset=name, digest=digest, former=former
                )
                rename_durably(draft / _SERIES, self._folder(name) / _SERIES)

    def remove(self, name: str) -> None:
        """Its terms are kept apart, so that adding it again does not forget the jobs that were used."""
        with self._draft() as draft, self._locked():
            folder = self._folder(name)
            for other in self._learning_from(name):
                raise SetupError(
                    f"{other!r} takes its unlabelled series from {name!r}; first run: "
                    f"fedtsc data terms {self._path.parent} {other} --unlabelled ''"
                )
            with suppress(SetupError):
                write_atomically(self._grave(name), _encoded(self.terms(name)))
            self._audit.write("", "dataset", action="removed", dataset=name, digest=self.stored(name).digest)
            folder.rename(draft / name)

    def former_terms(self, name: str) -> Terms | None:
        """Those of a removed set of this name."""
        grave = self._grave(check_name(name, "a data set's name"))
        return Terms(**json.loads(grave.read_bytes())) if grave.exists() else None

    def stored(self, name: str) -> Stored:
        path = self._folder(name) / _SERIES
        status = path.stat()
        return Stored(
            status.st_size, datetime.datetime.fromtimestamp(status.st_mtime, datetime.UTC), _digest(path)
        )

    def version(self, name: str) -> object:
        """Differs once the set is replaced or removed, and is quicker to get than its digest."""
        if name not in self.names():
            return None
        status = (self._path / name / _SERIES).stat()
        return status.st_ino, status.st_mtime_ns

    def load(self, name: str) -> LabelledSeries:
        path = self._folder(name) / _SERIES
        try:
            return LabelledSeries.decode(
                pb.LabelledSeries.FromString(unsealed(path.read_bytes())), self._owner
            )
        except ValueError, DecodeError, FileNotFoundError:
            raise SetupError(
                f"{self._owner}'s data set {name!r} is damaged; its operator can mend it with: fedtsc "
                f"data add NODE {name} FILE --replace"
            ) from None

    def seal_all(self) -> None:
        """Gives a digest to each set that was stored with none, and keeps its date."""
        with self._locked():
            for name in self.names():
                path = self._path / name / _SERIES
                with suppress(SetupError, FileNotFoundError):
                    with open(path, "rb") as file:
                        if is_sealed(file.read(2)):
                            continue
                    self.load(name)
                    status = path.stat()
                    write_atomically(path, sealed(path.read_bytes()), 0o400)
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def unlabelled_for(self, labelled: LabelledSeries, terms: Terms) -> np.ndarray | None:
        """The series of the set that the terms name, if any, in the labelled ones' order of channels."""
        if not terms.unlabelled:
            return None
        return _as_unlabelled(self.load(terms.unlabelled), terms.unlabelled, labelled)

    def terms(self, name: str) -> Terms:
        path = self._folder(name) / _TERMS
        try:
            return Terms(**json.loads(path.read_bytes()))
        except ValueError, TypeError, FileNotFoundError:
            raise SetupError(
                f"the terms of {self._owner}'s data set {name!r} are damaged; its operator can restore "
                f"{_TERMS}, or run `fedtsc data remove` and add the set again"
            ) from None

    @contextmanager
    def changing_terms(self, name: str) -> Iterator[Terms]:
        with self._locked():
            terms = self.terms(name)
            yield terms
            _write_terms(self._folder(name), terms)

    def terms_if_any(self, name: str) -> Terms:
        """A missing data set allows nothing, so that a refusal does not show which sets exist."""
        return self.terms(name) if name in self.names() else Terms()

    def _check_replacement(self, name: str, data: LabelledSeries) -> None:
        kind = data.kind
        # Replacing is how a damaged set is mended.
        with suppress(SetupError):
            kind = self.load(name).kind
        if kind != data.kind:
            raise DataError(f"{name!r} holds {kind.value}, so {data.kind.value} cannot replace it")
        try:
            if (terms := self.terms(name)).unlabelled != name:
                self.unlabelled_for(data, terms)
            for other in self._learning_from(name):
                _as_unlabelled(data, name, self.load(other))
        except DataError as error:
            raise DataError(
                f"the new series do not suit the set that --unlabelled ties to {name!r}: {error}"
            ) from None

    def _learning_from(self, name: str) -> list[str]:
        found = []
        for other in self.names():
            with suppress(SetupError):
                found += [other] * (other != name and self.terms(other).unlabelled == name)
        return found

    def _locked(self) -> AbstractContextManager[None]:
        """The daemon's threads and the command line take turns."""
        return locked(self._path.parent / _LOCK)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = Path(tempfile.mkdtemp(dir=self._path, prefix="."))
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _grave(self, name: str) -> Path:
        return self._path / f".{name}.removed"

    def _folder(self, name: str) -> Path:
        if name not in self.names():
            raise DataError(f"{self._owner} has no data set named {name!r}")
        return self._path / name


def _as_unlabelled(spare: LabelledSeries, name: str, labelled: LabelledSeries) -> np.ndarray:
    if rates_differ(spare.rate, labelled.rate):
        raise DataError(
            f"{name} is sampled at {spare.rate:g} Hz, but the labelled series at {labelled.rate:g} Hz"
        )
    return check_unlabelled(in_channel_order(spare.values, spare.channels, labelled.channels, name), labelled)


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_terms(folder: Path, terms: Terms) -> None:
    write_atomically(folder / _TERMS, _encoded(terms))


def _encoded(terms: Terms) -> bytes:
    return json.dumps(asdict(terms), indent=2).encode()
