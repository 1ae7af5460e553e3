"""What a job may disclose, and the record of what it did. docs/security.md has the same table."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum

from fedtsc_client.wire import fedtsc_pb2 as pb


class Disclosure(Enum):
    """Each member is a name, and whether only P0 learns the value."""

    JOB = ("parties and parameters", False)
    SCHEMAS = ("schemas and numbers of series", False)
    CHANNEL_QUARTILES = ("channel quartiles", False)
    CANDIDATE_SHAPES = ("candidate shapes", False)
    KEPT_CANDIDATES = ("kept candidates", False)
    INTERVALS = ("intervals", False)
    FEATURE_QUARTILES = ("feature quartiles", False)
    KEPT_FEATURES = ("kept features", False)
    WINDOWS = ("windows", False)
    COEFFICIENTS = ("coefficients", False)
    BREAKPOINTS = ("breakpoints", False)
    KEPT_WORDS = ("kept words", False)
    WORK_DONE = ("work done", False)
    SPLITS = ("winning splits", False)
    LEAF_CLASSES = ("leaf classes", True)
    WEIGHT_SCALES = ("weight scales", True)
    WEIGHTS = ("weights", True)
    INTERCEPTS = ("intercepts", True)
    COSTS = ("costs", True)

    def __init__(self, label: str, only_p0: bool) -> None:
        self.label = label
        self.only_p0 = only_p0


class Ledger:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._values: Counter[Disclosure] = Counter()

    def record(self, disclosure: Disclosure, values: int) -> None:
        self._values[disclosure] += values

    def openings(self) -> list[pb.Opening]:
        return [
            pb.Opening(name=entry.label, audience=self.names[: 1 if entry.only_p0 else None], values=values)
            for entry, values in self._values.items()
        ]
