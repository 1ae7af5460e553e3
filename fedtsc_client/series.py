"""Checked series and labels, as every party holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fedtsc_client import labels
from fedtsc_client.errors import DataError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb

# Sums and differences of values this large cannot overflow, nor can their squares.
LARGEST_VALUE = 1e150
# Protobuf holds at most 2 GiB in one message.
MOST_DATA_BYTES = 1 << 30


def check_series(X: Any, owner: str) -> np.ndarray:
    """X as finite float64 of (series, channels, time). A 2-D array has one channel."""
    if isinstance(X, Sequence) and len({np.shape(series) for series in X}) > 1:
        raise DataError(f"{owner}: the series differ in length or in their number of channels")
    try:
        array = np.asarray(X)
        if array.dtype.kind in "cmMV":
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise DataError(f"{owner}: the series must hold only real numbers") from None
    if array.ndim not in (2, 3) or array.size == 0:
        raise DataError(
            f"{owner}: expected a non-empty array of (series, time) or (series, channels, time), "
            f"but the shape is {array.shape}"
        )
    array = array.reshape(len(array), -1, array.shape[-1])
    if not (array.min() >= -LARGEST_VALUE and array.max() <= LARGEST_VALUE):
        series, channel, sample = np.argwhere(~(np.abs(array) <= LARGEST_VALUE))[0]
        value = array[series, channel, sample]
        cause = (
            "NaN"
            if np.isnan(value)
            else "an infinity"
            if np.isinf(value)
            else f"a value past ±{LARGEST_VALUE}"
        )
        raise DataError(f"{owner}: series {series} has {cause} at sample {sample} of channel {channel}")
    return array


@dataclass(frozen=True, eq=False)
class LabelledSeries:
    values: np.ndarray = field(repr=False)
    codes: np.ndarray = field(repr=False)
    classes: Sequence[pb.Label]

    @classmethod
    def check(cls, X: Any, y: Any, owner: str) -> Self:
        """Raises a DataError that names `owner` and the cause."""
        values = check_series(X, owner)
        if values.nbytes > MOST_DATA_BYTES:
            raise DataError(f"{owner}: a data set holds at most {MOST_DATA_BYTES // 8:,} values")
        given = labels.as_label_array(y) if np.iterable(y) else np.empty(())
        if given.shape != (len(values),):
            raise DataError(
                f"{owner}: {len(values)} series need as many labels, not an array of {given.shape}"
            )
        return cls(values, *labels.encode(given, owner))

    def encode(self) -> pb.LabelledSeries:
        return pb.LabelledSeries(
            values=codec.encode_array(self.values), codes=codec.encode_array(self.codes), classes=self.classes
        )

    @classmethod
    def decode(cls, message: pb.LabelledSeries, owner: str) -> Self:
        values, codes = (
            check_series(codec.decode_array(message.values), owner),
            codec.decode_array(message.codes),
        )
        if codes.shape != (len(values),) or not np.isin(codes, range(len(message.classes))).all():
            raise DataError(f"{owner}: the labels do not match the series")
        return cls(values, codes.astype(np.int32), list(message.classes))
