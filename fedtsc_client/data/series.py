"""Checked series and labels, as every party holds them. NaN marks a gap, or the end of a short series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Self

import numpy as np

from fedtsc_client.data import labels
from fedtsc_client.data.events import Events
from fedtsc_client.data.groups import encode_groups
from fedtsc_client.data.rates import check_rate
from fedtsc_client.errors import DataError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb

# Sums and differences of values this large cannot overflow, nor can their squares.
LARGEST_VALUE = 1e150
# Protobuf holds at most 2 GiB in one message.
MOST_DATA_BYTES = 1 << 30
MOST_EVENTS = 1 << 25
# The share of the series, or of their length, that trailing gaps may take.
_TRAILING_GAPS = 0.1


class Input(Enum):
    LABELLED = "labelled series"
    SERIES = "series"
    EVENTS = "an event log"


def check_series(X: Any, owner: str) -> np.ndarray:
    """X as float64 of (series, channels, time). A 2-D array has one channel, and a list may be ragged."""
    if isinstance(X, Sequence) and len({np.shape(series) for series in X}) > 1:
        array = _stacked([_numbers(series, owner) for series in X], owner)
    else:
        array = _numbers(X, owner)
    if array.ndim not in (2, 3) or array.size == 0:
        raise DataError(
            f"{owner}: expected a non-empty array of (series, time) or (series, channels, time), "
            f"but the shape is {array.shape}"
        )
    array = array.reshape(len(array), -1, array.shape[-1])
    if not (array.min() >= -LARGEST_VALUE and array.max() <= LARGEST_VALUE):
        for series, channel, sample in np.argwhere(np.abs(array) > LARGEST_VALUE)[:1]:
            cause = (
                "an infinity"
                if np.isinf(array[series, channel, sample])
                else f"a value past ±{LARGEST_VALUE}"
            )
            raise DataError(f"{owner}: series {series} has {cause} at sample {sample} of channel {channel}")
        for series in np.flatnonzero(np.isnan(array).all(axis=(1, 2)))[:1]:
            raise DataError(f"{owner}: series {series} has no values, only NaN")
    return array


def _numbers(values: Any, owner: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "cmMV":
            return array.astype(np.float64, copy=False)
    except TypeError, ValueError:
        pass
    raise DataError(f"{owner}: the series must hold only real numbers")


def _stacked(series: list[np.ndarray], owner: str) -> np.ndarray:
    if (
        any(one.ndim not in (1, 2) for one in series)
        or len({np.atleast_2d(one).shape[0] for one in series}) > 1
    ):
        raise DataError(
            f"{owner}: each series must be (time,) or (channels, time), all with as many channels"
        )
    longest = max(one.shape[-1] for one in series)
    return np.stack([padded(np.atleast_2d(one), longest) for one in series])


def padded(series: np.ndarray, length: int) -> np.ndarray:
    """Cut, or extended with NaN, to `length` samples."""
    if series.shape[-1] >= length:
        return series[..., :length]
    return np.concatenate([series, np.full((*series.shape[:-1], length - series.shape[-1]), np.nan)], axis=-1)


def true_lengths(series: np.ndarray) -> np.ndarray:
    return series.shape[2] - np.isnan(series).all(axis=1)[:, ::-1].argmin(axis=1)


def lengths_vary(lengths: np.ndarray) -> bool:
    """False if most series have the full length, and the others are few or lack only a little of it."""
    longest = lengths.max(initial=0)
    short = lengths[lengths < longest]
    if not len(short):
        return False
    few = len(short) <= max(1, _TRAILING_GAPS * len(lengths))
    slight = longest - short.min() <= _TRAILING_GAPS * longest
    return not (2 * len(short) < len(lengths) and (few or slight))


def is_ragged(series: np.ndarray) -> bool:
    """Whether the array's length is only padding, rather than one that its series are meant to have."""
    lengths = true_lengths(series)
    return bool(len(series) and (lengths.max() < series.shape[2] or lengths_vary(lengths)))


def completed(series: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Gaps become straight lines, ends repeat the nearest value, and an absent channel takes its centre."""
    broken = np.argwhere(np.isnan(series).any(axis=2))
    if len(broken):
        series, time = series.copy(), np.arange(series.shape[2])
        for row, channel in broken:
            known = ~np.isnan(values := series[row, channel])
            values[:] = np.interp(time, time[known], values[known]) if known.any() else centres[channel]
    return series


@dataclass(frozen=True, eq=False)
class LabelledSeries:
    """A party's data. Series without labels have the one class NO_LABEL."""

    values: np.ndarray = field(repr=False)
    codes: np.ndarray = field(repr=False)
    classes: Sequence[pb.Label]
    # Empty if the channels have no names.
    channels: Sequence[str] = ()
    # Empty unless this is an event log, whose values are indices into the states.
    states: Sequence[pb.Label] = ()
    # A code from 0 for each series, or None if each is its own group. Never sent to a peer.
    groups: np.ndarray | None = field(default=None, repr=False)
    # In hertz, if known.
    rate: float | None = None
    # Of the file that they were read from, as JSON. Never sent to a peer.
    description: str = ""

    @classmethod
    def check(
        cls, X: Any, y: Any, owner: str, channels: Sequence[str] | None = None, rate: Any = None
    ) -> Self:
        """Raises a DataError that names `owner` and the cause."""
        if isinstance(X, Events):
            return cls.of_events(X, owner)
        values = check_series(X, owner)
        _check_size(values.size, MOST_DATA_BYTES // 8, owner)
        names, rate = check_channel_names(channels, values.shape[1], owner), check_rate(rate, owner)
        if y is None:
            return cls(values, np.empty(0), [], names, rate=rate).without_labels()
        given = labels.as_label_array(y) if np.iterable(y) or hasattr(y, "__array__") else np.empty(())
        if given.shape != (len(values),):
            raise DataError(
                f"{owner}: {len(values)} series need as many labels, not an array of {given.shape}"
            )
        return cls(values, *labels.encode(given, owner), names, rate=rate)

    @classmethod
    def of_events(cls, log: Events, owner: str, also: Iterable[Any] = ()) -> Self:
        _check_size(len(log) * max(map(len, log.sequences)), MOST_EVENTS, owner)
        sequences, states = log.encode(owner, also)
        return cls(check_series(sequences, owner), np.empty(0), [], states=states).without_labels()

    @property
    def kind(self) -> Input:
        if self.states:
            return Input.EVENTS
        return Input.SERIES if labels.NO_LABEL in self.classes else Input.LABELLED

    def grouped(self, groups: Any, owner: str) -> Self:
        """With one name or number for each series, or None."""
        if self.states and groups is not None:
            raise DataError(f"{owner}: an event log takes no groups")
        return replace(self, groups=encode_groups(groups, len(self.values), owner))

    @property
    def group_count(self) -> int:
        return len(self.values if self.groups is None else np.unique(self.groups))

    def groups_in_each_class(self) -> np.ndarray:
        """A group with series of several classes counts once in each."""
        codes = self.codes if self.groups is None else np.unique([self.codes, self.groups], axis=1)[0]
        return np.bincount(codes, minlength=len(self.classes))

    @property
    def counted_in(self) -> str:
        """What a floor counts in this set, for messages."""
        return "series" if self.groups is None else "groups"

    def without_labels(self) -> Self:
        return replace(self, codes=np.zeros(len(self.values), np.int32), classes=[labels.NO_LABEL])

    def check_kind(self, wanted: Input, owner: str) -> None:
        if self.kind != wanted and (self.kind, wanted) != (Input.LABELLED, Input.SERIES):
            held = "series without labels" if self.kind == Input.SERIES else self.kind.value
            raise DataError(f"the method takes {wanted.value}, but {owner} has {held}")

    def as_input(self, wanted: Input, owner: str) -> Self:
        """A method that needs no labels never sees them."""
        self.check_kind(wanted, owner)
        return self if wanted == Input.LABELLED else self.without_labels()

    def encode(self) -> pb.LabelledSeries:
        values, codes = codec.encode_array(self.values), codec.encode_array(self.codes)
        return pb.LabelledSeries(
            values=values,
            codes=codes,
            classes=self.classes,
            channels=self.channels,
            states=self.states,
            groups=None if self.groups is None else codec.encode_array(self.groups),
            rate=self.rate,
            description=self.description,
        )

    @classmethod
    def decode(cls, message: pb.LabelledSeries, owner: str) -> Self:
        values, codes = (
            check_series(codec.decode_array(message.values), owner),
            codec.decode_array(message.codes),
        )
        if codes.shape != (len(values),) or not np.isin(codes, range(len(message.classes))).all():
            raise DataError(f"{owner}: the labels do not match the series")
        return cls(
            values,
            codes.astype(np.int32),
            list(message.classes),
            check_channel_names(message.channels, values.shape[1], owner),
            list(message.states),
            rate=check_rate(message.rate or None, owner),
            description=message.description,
        ).grouped(codec.decode_array(message.groups) if message.HasField("groups") else None, owner)


def check_unlabelled(unlabelled: Any, own: LabelledSeries | None) -> np.ndarray:
    """Series of the kind of `own`, if that is known. Where lengths vary, they may have any."""
    series = check_series(unlabelled, "unlabelled")
    _check_size(series.size, MOST_DATA_BYTES // 16, "unlabelled")
    if own is not None:
        lengths, length = true_lengths(series), own.values.shape[2]
        ragged = lengths_vary(lengths) or is_ragged(own.values)
        if series.shape[1] != own.values.shape[1] or not (
            ragged or length in (lengths.max(), series.shape[2])
        ):
            shapes = (*series.shape[1:], *own.values.shape[1:])
            raise DataError(
                "the unlabelled series have {} channel(s) of {} samples, but the labelled {} of {}".format(
                    *shapes
                )
            )
    return series


def _check_size(values: int, most: int, owner: str) -> None:
    if values > most:
        raise DataError(
            f"{owner}: a data set holds at most {most:,} values, with all series at the longest's length"
        )


def check_channel_names(names: Sequence[str] | None, channels: int, owner: str) -> list[str]:
    names = [] if names is None else [str(name) for name in names]
    if names and not len(names) == len(set(names)) == channels:
        raise DataError(f"{owner}: {channels} channel(s) need as many different names, not {names}")
    return names


def in_channel_order(
    values: np.ndarray, names: Sequence[str], wanted: Sequence[str], owner: str
) -> np.ndarray:
    """The channels rearranged to match `wanted`, if both have names."""
    own, theirs = ([labels.fold(name) for name in each] for each in (names, wanted))
    if not own or not theirs or own == theirs:
        return values
    if sorted(own) != sorted(theirs) or len(set(own)) < len(own):
        raise DataError(f"{owner} has the channels {list(names)}, but {list(wanted)} are expected")
    return values[:, [own.index(name) for name in theirs]]
