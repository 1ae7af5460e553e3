"""Merges flagged windows that follow one another into alarms."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd


class Alarm(NamedTuple):
    id: str
    label: Any
    start: str
    end: str
    windows: int
    # The highest probability or score, and the start of its window.
    peak: float
    peak_at: str


def alarms_in(batches: Iterable[pd.DataFrame]) -> Iterator[list[Alarm]]:
    """Those that each batch of windows ends, and then those still open.

    A window has an id, start and end, whether it follows its id's last, a label or None, and a strength.
    """
    ongoing: dict[str, Alarm] = {}
    for batch in batches:
        ended = []
        columns = (batch[name].tolist() for name in ("id", "start", "end", "follows", "label", "strength"))
        for name, start, end, follows, label, strength in zip(*columns, strict=True):
            last = ongoing.pop(name, None)
            if last and follows and last.label == label:
                peak = {"peak": strength, "peak_at": start} if strength > last.peak else {}
                ongoing[name] = last._replace(end=end, windows=last.windows + 1, **peak)
                continue
            ended += [last] if last else []
            if label is not None:
                ongoing[name] = Alarm(name, label, start, end, 1, strength, start)
        yield ended
    yield list(ongoing.values())
