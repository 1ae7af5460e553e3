"""What a column's name suggests. A suggestion counts only if the column's values bear it out."""

import re

from fedtsc_client.readers.options import key_of

PLAIN_LABELS = {"label", "labels", "class", "classlabel", "classval", "target"}
# Each of these may also be a signal.
OTHER_LABELS = {"activity", "category", "fault", "anomaly", "diagnosis"}
# Marks that someone added, and parts of a date.
NOT_SIGNALS = {"changepoint", "year", "month", "day", "hour", "minute", "second", "weekday"}
TAGS = {
    "tag",
    "variable",
    "channel",
    "sensor",
    "signal",
    "feature",
    "parameter",
    "metric",
    "measurement",
    "point",
}

# What one series is, and what may have many.
_SERIES = {"id", "series", "case", "instance", "recording", "run", "trial", "segment", "epoch", "caseconcept"}
_SOURCES = {"subject", "patient", "person", "participant", "user", "device", "node", "station", "meter"}
_EQUIPMENT = {"unit", "machine", "engine", "asset", "session", "record", "batch", "file", "sensor"}
_NUMBERINGS = {"no", "nr", "num", "number", "name"}
_COUNTERS = {
    "index",
    "idx",
    "row",
    "record",
    "counter",
    "seq",
    "sequence",
    "n",
    "id",
    "unnamed",
    "instant",
    "no",
    "nr",
    "number",
}
_TIMES = {
    "time",
    "times",
    "timestamp",
    "datetime",
    "timepoint",
    "timestep",
    "timeindex",
    "elapsed",
    "elapsedtime",
    "zeit",
    "temps",
    "tiempo",
}
_STEPS = {"t", "ts", "step", "sample", "tick", "frame", "cycle", "date"}
# Words that merely end as an id's name does.
_NOT_IDS = ("uid", "grid", "humid", "acid", "lipid", "solid", "valid", "rapid", "oid", "brid", "mid", "pid")
SECONDS_IN = (
    dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "μs", "microseconds"), 1e-6)
    | {"ns": 1e-9, "min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0}
)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def subject_of(name: str) -> list[str]:
    """Its words, less a last one such as "number"."""
    words = words_of(name)
    return words[:-1] if len(words) > 1 and words[-1] in _NUMBERINGS else words


def is_label(name: str) -> bool:
    return key_of(name) in PLAIN_LABELS | OTHER_LABELS | {"y"}


def is_id(name: str) -> bool:
    """Whether it can hardly be anything else."""
    words, stem = subject_of(name), "".join(subject_of(name)).removesuffix("id")
    known = stem in _SERIES | _SOURCES | _EQUIPMENT or words[-1:] == ["id"]
    return known and not any(map(str.isdigit, name))


def may_be_id(name: str) -> bool:
    """As "simulation run" is, and "pump run" need not be."""
    return (
        is_id(name)
        or ends_in_id(name)
        or not (_SERIES | _SOURCES | _EQUIPMENT).isdisjoint(subject_of(name)[-1:])
    )


def ends_in_id(name: str) -> bool:
    return words_of(name)[-1:] == ["id"] or (
        key_of(name).endswith("id") and not key_of(name).endswith(_NOT_IDS)
    )


def names_one_series(name: str) -> bool:
    """As a trial does. A patient or a machine may have a whole recording."""
    stem = "".join(subject_of(name))
    return stem in _SERIES | {"sampleid"} or stem.removesuffix("id") in _SERIES


def is_counter(name: str) -> bool:
    words = words_of(name)
    return not words or (len(words) < 3 and words[-1] in _COUNTERS) or key_of(name) in _STEPS


def is_time(name: str) -> bool:
    """Whether it can hardly be anything else."""
    words = [
        word for word in words_of(name) if word not in {*SECONDS_IN, "in", "utc", "gmt", "local", "unix"}
    ]
    only_a_unit = (
        words in ([], ["epoch"])
        and len(words_of(name)) > len(words)
        and key_of(name).isalpha()
        and len(key_of(name)) > 1
    )
    return "".join(words) in _TIMES | {"timems"} or (
        only_a_unit and key_of(name) not in ("min", "in", "local")
    )


def may_be_time(name: str) -> bool:
    words = words_of(name)
    counts_samples = words[-1:] == ["number"] and words[0] in ("measurement", "sample", "frame")
    stem = "".join(word for word in words if word not in SECONDS_IN)
    return (
        is_time(name)
        or (stem in _STEPS and not any(map(str.isdigit, name)))
        or counts_samples
        or not _TIMES.isdisjoint(words)
    )


def natural(name: str) -> list[str | int]:
    """A key that sorts ch2 before ch10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
