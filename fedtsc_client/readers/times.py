"""Time stamps as seconds. pandas parses them; this only parts a date from its time of day and its zone."""

import re

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError

LOOKS_LIKE_TIME = re.compile(
    r"\d{1,2}:\d\d|\b\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b|\d[ -][A-Za-z]{3,9}[ ,-]+\d\d"
)
_PARTS = (
    r"^(?P<date>.*?)[ T,_]*"
    r"(?:(?P<hours>\d+):(?P<minutes>\d\d)(?::(?P<seconds>\d\d))?(?P<fraction>[.,]\d+)?"
    r" *(?P<half>[AaPp]\.?[Mm]\.?)? *(?P<zone>[A-Z]{1,4})?(?P<offset>[-+]\d\d:?\d\d)?)?$"
)
# Names that appear in pairs when the clocks change, with their hours ahead of UTC.
_ZONES = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "BST": 1,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
} | {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "AEST": 10,
    "AEDT": 11,
}
_DAY = 86_400
_ADVICE = "pass time_format=, such as '%d/%m/%Y %H:%M'"


def seconds_of(cells: pd.Series, time_format: str | None = None) -> np.ndarray:
    """From the earliest of them. The cells' index gives their lines."""
    if cells.dtype.kind in "Mm":
        return _from_earliest(cells)
    codes, distinct = pd.factorize(cells.astype("string").str.strip(" '[]"))
    texts = pd.Series(distinct, cells.index[np.unique(codes, return_index=True)[1]], dtype="string")
    if time_format or re.match(r"\d{4}-\d\d|\d{8}T", texts.iloc[0]):
        stamps = pd.to_datetime(texts, format=time_format or "ISO8601", errors="coerce", utc=True)
        if time_format or not stamps.hasnans:
            return _from_earliest(_checked(stamps, texts))[codes]

    parts = texts.str.extract(_PARTS)
    of_day = _checked(_time_of_day(parts), texts)
    readings = [days * _DAY + of_day.to_numpy() for days in _days(parts["date"], texts)]
    ranks = [pd.factorize(reading, sort=True)[0] for reading in readings]
    if not np.array_equal(ranks[0], ranks[-1]):
        place = np.argmax(ranks[0] != ranks[-1])
        raise DataError(
            f"line {texts.index[place]}: {texts.iloc[place]!r} may be day first or month first; {_ADVICE}"
        )
    # If the order is the same, the other reading only puts months where there are days.
    nearest = min(readings, key=np.ptp)
    return np.asarray(nearest - nearest.min())[codes]


def _from_earliest(stamps: pd.Series) -> np.ndarray:
    return np.asarray((stamps - stamps.min()).dt.total_seconds(), float)


def _checked(parsed: pd.Series, texts: pd.Series) -> pd.Series:
    for place in np.flatnonzero(parsed.isna())[:1]:
        raise DataError(
            f"line {texts.index[place]}: {texts.iloc[place]!r:.60} is not a time like the others; {_ADVICE}"
        )
    return parsed


def _time_of_day(parts: pd.DataFrame) -> pd.Series:
    """In seconds, less the zone's lead. Hours may pass 24, as in elapsed times."""
    hours, minutes, seconds = (
        parts[name].astype(float).fillna(0) for name in ("hours", "minutes", "seconds")
    )
    fraction = parts["fraction"].str.replace(",", ".").astype(float).fillna(0)
    half = parts["half"].str[0].str.upper()
    hours = hours.mask(half.notna(), hours % 12 + 12 * half.eq("P").fillna(False).astype(float))
    total = 3600 * hours + 60 * minutes + seconds
    # 12:34.5 is minutes and seconds.
    total = total.mask(parts["seconds"].isna() & parts["fraction"].notna(), total / 60) + fraction

    if parts["zone"].nunique() > 1:
        total -= 3600 * parts["zone"].map(_ZONES).astype(float)
    offset = parts["offset"].str.replace(":", "").astype(float).fillna(0)
    return total - 3600 * np.trunc(offset / 100) - 60 * np.fmod(offset, 100)


def _days(dates: pd.Series, texts: pd.Series) -> list[np.ndarray]:
    """From the earliest, in each reading that every date allows."""
    if dates.str.fullmatch(r"(\d+ days?)?").all():
        return [dates.str.extract(r"(\d+)")[0].astype(float).fillna(0).to_numpy()]
    plain = dates.str.replace(r"[-/. ]+", "/", regex=True)
    if plain.str.fullmatch(r"\d\d?/\d\d?/(\d\d|\d{4})").any():
        year = "%Y" if re.search(r"\d{4}", plain.iloc[0]) else "%y"
        ways = [
            pd.to_datetime(plain, format=f"{order}/{year}", errors="coerce") for order in ("%d/%m", "%m/%d")
        ]
    else:
        # With a month's name or the year first, there is one reading.
        has_year = dates.str.contains(r"\d{4}|\d\D+\d")
        ways = [pd.to_datetime(dates.where(has_year), format="mixed", errors="coerce")]
    valid = [way for way in ways if not way.hasnans] or [_checked(max(ways, key=pd.Series.count), texts)]
    return [_from_earliest(way) / _DAY for way in valid]
