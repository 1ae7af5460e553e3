"""The description of a file. Whatever is not stated is inferred where the data bears it out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from fedtsc_client.checks import real, whole
from fedtsc_client.errors import DataError

# As `label`, `ids` or `time`: the file has none.
NONE = "none"
# As `label`: the name of each file's folder.
FOLDER = "folder"
LAYOUTS = ("wide", "long", "recording", "events")
_FRAMING = ("skip", "footer", "names", "missing")
_LISTS = ("channels", "ids", "time", "ignore", "missing", "names")


def key_of(name: str) -> str:
    """Names are matched without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Options:
    """`read_dataset` explains the first group. The second says what the file is read for."""

    label: str | None = None
    channels: Sequence[str] | None = None
    layout: str | None = None
    window: int | None = None
    step: int | None = None
    ids: Sequence[str] | None = None
    time: Sequence[str] | None = None
    time_format: str | None = None
    tag: str | None = None
    value: str | None = None
    ignore: Sequence[str] | None = None
    missing: Sequence[str] | None = None
    decimal: str | None = None
    groups: str | None = None
    rate: float | None = None
    exact_labels: bool = False
    sort: bool = False
    skip: int | None = None
    footer: int | None = None
    names: Sequence[str] | None = None

    # Without it, windows are cut with no regard to labels.
    needs_labels: bool = field(default=True, metadata={"purpose": True})
    needs_groups: bool = field(default=True, metadata={"purpose": True})
    # Of a model's series. A table with no header and exactly this many columns has no label.
    expected_length: int | None = field(default=None, metadata={"purpose": True})
    expected_rate: float | None = field(default=None, metadata={"purpose": True})
    # The description that a model was trained with.
    remembered: Mapping[str, Any] | None = field(default=None, metadata={"purpose": True})

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise DataError(f'layout must be "wide", "long", "recording" or "events", not {self.layout!r}')
        if self.decimal not in (None, ".", ","):
            raise DataError(f'decimal must be "." or ",", not {self.decimal!r}')
        for name in ("window", "step"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 1, 10**7)
        for name in ("skip", "footer"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 0, 10**6)
        if self.rate is not None:
            real("rate", self.rate, 1e-9, 1e9)
        for name in _LISTS:
            if (given := getattr(self, name)) is not None:
                items = [given] if isinstance(given, str | int | float) else given
                items = () if name in ("ids", "time") and list(items) == [NONE] else items
                object.__setattr__(self, name, tuple(map(str, items)))
        if len(self.time or ()) > 2:
            raise DataError("time takes one column, or a date's and then a time of day's")

    def stated(self) -> dict[str, Any]:
        """The parts of the description that are set."""
        found = {entry.name: getattr(self, entry.name) for entry in fields(self) if not entry.metadata}
        return {name: value for name, value in found.items() if value is not None and value is not False}

    def framed(self) -> Self:
        """With the remembered options that it takes to find the table at all."""
        known = {name: value for name, value in (self.remembered or {}).items() if name in _FRAMING}
        return replace(self, **(known | self.stated()))

    def recalled(self, header: Sequence[str]) -> Self:
        """With as much of the remembered description as suits a file with these columns."""
        known, keys = dict(self.remembered or {}), set(map(key_of, header))

        def present(names: Sequence[str]) -> bool:
            return all(key_of(name) in keys for name in names)

        if not present(known.pop("columns", ())):
            # It is a file of another kind, but may have the same channels.
            known = {
                name: known[name] for name in ("missing", "step", "exact_labels", "channels") if name in known
            }
            if not present(known.get("channels", ())):
                del known["channels"]
        known["ignore"] = [name for name in known.get("ignore", ()) if present([name])]
        for name in ("label", "groups"):
            if known.get(name) not in (None, NONE, FOLDER, "first", "last") and not present([known[name]]):
                del known[name]
        if known.get("label") in ("first", "last", FOLDER) and not self.needs_labels:
            del known["label"]
        if self.window or self.step:
            known.pop("layout", None)
        return replace(self, **(known | self.stated()), remembered=None)
