"""The floors that a job's parameters can name, and that only a data owner can lower."""

from enum import Enum


class Floor(Enum):
    """An option of `fedtsc data terms`, the estimators' parameter that it bounds, and its default."""

    LEAF = ("min-leaf-size", "min_samples_leaf", 3)
    SUPPORT = ("min-support", "min_support", 5)

    def __init__(self, option: str, parameter: str, default: int) -> None:
        self.option, self.parameter, self.default = option, parameter, default
