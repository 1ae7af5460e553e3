"""Arrays and lists of series that know their channels' names and their sampling rate."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fedtsc_client.data.rates import check_rate
from fedtsc_client.data.series import check_channel_names, lengths_vary

# They leave every value in its place.
_ELEMENTWISE = {np.copy, np.nan_to_num, np.where, np.clip, np.round}


class NamedSeries(np.ndarray):
    """(series, channels, time), or one series of (channels, time).

    The names and the rate last through picking series, slicing time, arithmetic, copying, joining and
    pickling. Anything else might move the channels, so its result has neither.
    """

    channel_names: tuple[str, ...] = ()
    rate: float | None = None

    def __getitem__(self, key: Any) -> Any:
        found = np.asarray(self)[key]
        parts = _by_axis(key, self.ndim)
        if parts is None or not _is_whole(parts[-2]) or not isinstance(parts[-1], slice):
            return found
        return _named(found, self.channel_names, self.rate if parts[-1].step in (None, 1) else None)

    def __setitem__(self, key: Any, value: Any) -> None:
        np.asarray(self)[key] = value
        parts = _by_axis(key, self.ndim)
        one_channel = parts is not None and isinstance(parts[-2], int | np.integer)
        if np.ndim(value) > 1 and not one_channel and _names_of(value) != self.channel_names:
            self.channel_names = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        out = options.get("out")
        found = getattr(ufunc, method)(
            *_plain(inputs), **{key: _plain(item) for key, item in options.items()}
        )
        if out and len(out) == 1:
            return out[0]
        keeps = method == "__call__" and ufunc.signature is None and np.shape(found) == self.shape
        return self._passed_on(found, inputs) if keeps else found

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        found = super().__array_function__(function, types, arguments, options)
        if function in _ELEMENTWISE and np.shape(found) == self.shape:
            return self._passed_on(found, arguments)
        if function is np.vstack and self.ndim == 3:
            return self._passed_on(found, arguments[0], every=True)
        if function is np.concatenate and self.ndim == 3 and _axis(arguments, options, 1, 0) == 0:
            return self._passed_on(found, arguments[0], every=True)
        if function is np.delete and self.ndim == 3 and _axis(arguments, options, 2, None) == 0:
            return self._passed_on(found, ())
        if function is np.stack and self.ndim == 2 and _axis(arguments, options, 1, 0) == 0:
            return self._passed_on(found, arguments[0], every=True)
        return found

    def copy(self, *arguments: Any, **options: Any) -> Any:
        return self._passed_on(np.asarray(self).copy(*arguments, **options), ())

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return self._passed_on(np.asarray(self).astype(*arguments, **options), ())

    def take(self, indices: Any, axis: Any = None, *arguments: Any, **options: Any) -> Any:
        found = np.asarray(self).take(indices, axis, *arguments, **options)
        return self._passed_on(found, ()) if (axis, self.ndim) == (0, 3) else found

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _named, (np.asarray(self), self.channel_names, self.rate)

    def _passed_on(self, found: Any, sources: Iterable[Any], every: bool = False) -> Any:
        """`found` with these names, if the sources that have names, or else `every` one, agree."""
        others = [one for one in sources if every or isinstance(one, NamedSeries)]
        names = self.channel_names if all(_names_of(one) == self.channel_names for one in others) else ()
        rate = self.rate if all(getattr(one, "rate", None) == self.rate for one in others) else None
        return _named(found, names, rate) if isinstance(found, np.ndarray) else found


class NamedList(list[Any]):
    """Series of unequal lengths. Each carries the names too, so any list of some of them does."""

    def __init__(
        self, series: Iterable[Any], channel_names: Sequence[str], rate: float | None, ragged: bool
    ) -> None:
        super().__init__(series)
        self.channel_names, self.rate = tuple(channel_names), rate
        # False if the lengths differ only by a few trailing gaps.
        self.ragged = ragged

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return NamedList(found, self.channel_names, self.rate, self.ragged) if type(key) is slice else found


def with_names(X: Any, channels: Sequence[str] = (), rate: float | None = None) -> Any:
    """X, an array of (series, channels, time) or a list of (channels, time), carrying its names and rate."""
    rate = check_rate(rate, "X")
    if isinstance(X, np.ndarray):
        X = X[:, None] if X.ndim == 2 else X
        return _named(X, check_channel_names(channels, X.shape[1], "X"), rate)
    series = [with_names(np.atleast_2d(one)[None], channels, rate)[0] for one in X]
    return NamedList(series, channels, rate, lengths_vary(np.array([one.shape[1] for one in series])))


def _named(values: np.ndarray, names: Sequence[str], rate: float | None) -> np.ndarray:
    if not (names or rate) or values.ndim not in (2, 3):
        return np.asarray(values)
    named = np.asarray(values).view(NamedSeries)
    named.channel_names, named.rate = tuple(names), rate
    return named


def _names_of(values: Any) -> tuple[str, ...]:
    return values.channel_names if isinstance(values, NamedSeries) else ()


def _plain(item: Any) -> Any:
    if isinstance(item, tuple):
        return tuple(map(_plain, item))
    return np.asarray(item) if isinstance(item, NamedSeries) else item


def _axis(arguments: Sequence[Any], options: dict[str, Any], place: int, default: int | None) -> Any:
    return arguments[place] if len(arguments) > place else options.get("axis", default)


def _by_axis(key: Any, axes: int) -> list[Any] | None:
    """An index as one part for each axis, or None if it is not that simple."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if axes == 2 and parts and parts[0] is None:
        axes, parts[0] = 3, slice(None)
    if axes < 2 or any(part is None or np.ndim(part) > 1 for part in parts):
        return None
    at = next((at for at, part in enumerate(parts) if part is Ellipsis), len(parts))
    before, after = parts[:at], parts[at + 1 :]
    return [*before, *[slice(None)] * (axes - len(before) - len(after)), *after]


def _is_whole(part: Any) -> bool:
    return isinstance(part, slice) and part == slice(None)
