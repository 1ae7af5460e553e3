"""A node's registered data sets, and the terms on which others may train with them."""

import fcntl
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from fedtsc_client.data.series import LabelledSeries, check_unlabelled, in_channel_order
from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.storage import write_atomically
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.policy.terms import Terms
from fedtsc_node.store.identity import check_name

_SERIES = "series.pb"
_TERMS = "terms.json"


class Datasets:
    def __init__(self, path: Path, owner: str) -> None:
        self._path, self._owner = path, owner

    def names(self) -> list[str]:
        return sorted(entry.name for entry in self._path.iterdir() if not entry.name.startswith("."))

    def register(self, name: str, data: LabelledSeries, terms: Terms) -> None:
        """Keeps a frozen copy: two models that differ by one series would show that series."""
        if check_name(name, "a data set's name") in self.names():
            raise SetupError(f"{self._owner} has a data set named {name!r}, and a registered set is frozen")
        draft = Path(tempfile.mkdtemp(dir=self._path, prefix="."))
        try:
            write_atomically(draft / _SERIES, data.encode().SerializeToString(), 0o400)
            _write_terms(draft, terms)
            draft.rename(self._path / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def load(self, name: str) -> LabelledSeries:
        message = pb.LabelledSeries.FromString((self._folder(name) / _SERIES).read_bytes())
        return LabelledSeries.decode(message, self._owner)

    def unlabelled_for(self, labelled: LabelledSeries, terms: Terms) -> np.ndarray | None:
        """The series of the set that the terms name, if any, in the labelled ones' order of channels."""
        if not terms.unlabelled:
            return None
        spare = self.load(terms.unlabelled)
        values = in_channel_order(spare.values, spare.channels, labelled.channels, terms.unlabelled)
        return check_unlabelled(values, labelled)

    def terms(self, name: str) -> Terms:
        return Terms(**json.loads((self._folder(name) / _TERMS).read_bytes()))

    @contextmanager
    def changing_terms(self, name: str) -> Iterator[Terms]:
        """The daemon's threads and the command line take turns."""
        with open(self._folder(name) / _SERIES, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            terms = self.terms(name)
            yield terms
            _write_terms(self._folder(name), terms)

    def terms_if_any(self, name: str) -> Terms:
        """A missing data set allows nothing, so that a refusal does not show which sets exist."""
        return self.terms(name) if name in self.names() else Terms()

    def _folder(self, name: str) -> Path:
        if name not in self.names():
            raise DataError(f"{self._owner} has no data set named {name!r}")
        return self._path / name


def _write_terms(folder: Path, terms: Terms) -> None:
    write_atomically(folder / _TERMS, json.dumps(asdict(terms), indent=2).encode())
