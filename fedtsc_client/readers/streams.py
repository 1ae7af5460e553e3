"""Reads a text table piece by piece, as it arrives and in bounded memory. Time must run forwards.

Each piece is parsed as a small file: the header, the lines that a later window still needs, and the new ones.
"""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.readers import layouts
from fedtsc_client.readers.contents import Contents, Places
from fedtsc_client.readers.files import naming
from fedtsc_client.readers.layouts import long
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import Options
from fedtsc_client.readers.recording import Recording
from fedtsc_client.readers.tables.table import Table
from fedtsc_client.readers.tables.text import SAMPLE_LINES, as_utf8, from_text, preamble_of
from fedtsc_client.readers.windows import cut, wanted_rate, window_of, window_starts

_PIECE_BYTES = 1 << 22
_LONGEST_LINE = 1 << 26
# An id that has been silent for this many lines starts afresh if it returns.
_FORGOTTEN_AFTER = 200_000


def read_stream(source: io.BufferedIOBase, name: str, options: Options) -> Iterator[Contents]:
    """Each window of a recording, or row of a wide table, once its last line has come."""
    reader = _Reader(options.framed())
    with naming(name):
        if options.framed().footer:
            raise DataError("a stream can have no footer; pass footer=0")
        for lines in _lines(source):
            yield from reader.take(lines, is_last=False)
        yield from reader.take([], is_last=True)
        if not reader.series:
            raise DataError(f"the recording never lasts {window_of(options)} samples")


def _lines(source: io.BufferedIOBase) -> Iterator[list[bytes]]:
    rest = b""
    while piece := source.read1(_PIECE_BYTES):
        if piece.startswith((b"\xff\xfe", b"\xfe\xff")) and not rest:
            raise DataError('a stream cannot be UTF-16; save it as "CSV UTF-8"')
        *lines, rest = (rest + piece).split(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise DataError("it has a line of over 64 MiB")
        yield lines
    yield [rest]


class _Reader:
    def __init__(self, options: Options) -> None:
        self._options, self.series = options, 0
        # Those above the data, once they are known.
        self._head: list[bytes] | None = None
        self._lines: list[bytes] = []
        self._numbers, self._count = np.empty(0, int), 0
        # For each id whose kept lines begin with a window that has been given: how long after the first.
        self._given: dict[str, float] = {}

    def take(self, lines: list[bytes], is_last: bool) -> Iterator[Contents]:
        self._lines += lines
        self._numbers = np.append(self._numbers, self._count + 1 + np.arange(len(lines)))
        self._count += len(lines)
        if not any(map(bytes.strip, self._lines)) or not self._has_head(is_last):
            return
        head = self._head or []
        content = as_utf8(b"\n".join([*head, *self._lines, b""]))
        table = from_text(
            content, self._options, line_numbers=np.append(np.arange(len(head)) + 1, self._numbers)
        )
        layout = table.options.layout or self._layout(table, is_last)
        if layout == "recording":
            found = self._windows(table, is_last)
        elif layout == "wide":
            found = layouts.arrange(table)
            found = replace(found, X=found.X.reshape(len(found.X), -1, found.X.shape[-1]))
            self._keep(np.empty(0, int))
        elif layout == "long":
            raise DataError("a long table's series end only with the file; give its name, or a window")
        else:
            return
        if len(found.X):
            self.series += len(found.X)
            yield replace(found, places=found.places or Places.of_rows(np.full(len(found.X), "", object)))

    def _has_head(self, is_last: bool) -> bool:
        if self._head is None:
            enough = (self._options.skip or 0) + SAMPLE_LINES
            try:
                start = preamble_of(as_utf8(b"\n".join(self._lines[:enough])), self._options).start
            except DataError:
                if is_last or len(self._lines) >= enough:
                    raise
                return False
            # With a title and no more, what looks like the table may not be it yet.
            if len(self._lines) < start + 2 and not is_last:
                return False
            self._head, self._lines, self._numbers = (
                self._lines[:start],
                self._lines[start:],
                self._numbers[start:],
            )
        return True

    def _layout(self, table: Table, is_last: bool) -> str | None:
        """Where neither the caller nor the model says, enough lines are awaited to infer it."""
        if table.options.window or table.options.step:
            return "recording"
        if len(self._lines) < SAMPLE_LINES and not is_last:
            return None
        found = layouts.arrange(table).description
        self._options = replace(self._options, layout=found["layout"], channels=found.get("channels"))
        return str(found["layout"])

    def _windows(self, table: Table, is_last: bool) -> Contents:
        raw, _, _, rows = long.arrange(Roles(table), "recording", forwards_only=True)
        recording, sources = raw, np.arange(len(raw.values))
        if rate := wanted_rate(raw, table.options):
            recording = raw.resampled(rate, np.array([self._given.get(name, 0) for name in raw.ids]))
            sources = sources[recording.sources]
        window, (starts, runs, _) = window_of(table.options), window_starts(recording, table.options)
        if not is_last and (rate or table.options.tag or len(rows) > len(raw.values)):
            # An id's last moment may still lack some of its tags, or of the samples that it averages.
            whole = ~np.isin(starts + window, recording.bounds)
            starts, runs = starts[whole], runs[whole]
        X, places = cut(recording, starts, runs, window)
        repeated = np.isin(starts, recording.bounds[:-1][[name in self._given for name in raw.ids]])
        self._carry_over(table, raw, rows, recording, starts, sources)
        return Contents(X[~repeated], None, raw.channels, places=Places(*(own[~repeated] for own in places)))

    def _carry_over(
        self,
        table: Table,
        raw: Recording,
        rows: np.ndarray,
        recording: Recording,
        starts: np.ndarray,
        sources: np.ndarray,
    ) -> None:
        """Keeps each id's lines from the start of its last window, so that the next follows it in step."""
        lines, needed = table.frame.index.to_numpy(), np.zeros(len(raw.values), bool)
        row_lines = np.empty(len(raw.values), int)
        row_lines[rows] = lines
        outages = raw.outages()
        for name, (first, stop), (begin, end) in zip(
            raw.ids, pairwise(raw.bounds), pairwise(recording.bounds), strict=True
        ):
            own = starts[slice(*np.searchsorted(starts, [begin, end]))]
            if len(own):
                first = sources[own[-1]]
                self._given[name] = recording.times[own[-1]] - raw.times[first]
            later_run = outages[(outages > first) & (outages < stop)][-1:]
            is_silent = row_lines[stop - 1] < self._count - _FORGOTTEN_AFTER
            if len(later_run) or is_silent:
                first = stop if is_silent else later_run[0]
                self._given.pop(name, None)
            needed[first:stop] = True
        self._keep(lines[needed[rows]])

    def _keep(self, numbers: np.ndarray) -> None:
        places = np.flatnonzero(np.isin(self._numbers, numbers))
        self._lines, self._numbers = [self._lines[at] for at in places], self._numbers[places]
