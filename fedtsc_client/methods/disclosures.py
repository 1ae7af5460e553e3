"""Everything that a job may disclose. docs/security.md has the same table, and a test compares them."""

from collections.abc import Sequence
from enum import Enum

_SUBTRACTION = "All the other parties together can work out one party's part"


class Disclosure(Enum):
    """A ledger name, whether only P0 learns it, and its meaning."""

    JOB = ("parties and parameters", False, "who takes part, and the method's settings")
    SCHEMAS = (
        "schemas and numbers of series",
        False,
        "each party's channels, series length, class names, numbers of series and release",
    )
    CHANNEL_QUARTILES = (
        "channel quartiles",
        False,
        "each channel's rough middle and spread over all parties",
    )
    COSTS = ("costs", True, "the time and traffic that each party spent")
    CANDIDATE_SHAPES = ("candidate shapes", False, "the sizes of the initiator's candidate patterns")
    KEPT_CANDIDATES = ("kept candidates", False, "which of those patterns tell the classes apart")
    INTERVALS = ("intervals", False, "which stretches of the series are summarised")
    FEATURE_SPREADS = ("feature spreads", False, "how much each kind of summary varies, very roughly")
    KEPT_FEATURES = ("kept features", False, "which summaries tell the classes apart")
    WINDOWS = ("windows", False, "the sizes of the sliding windows")
    COEFFICIENTS = ("coefficients", False, "which frequencies describe a window")
    BREAKPOINTS = ("breakpoints", False, "the rough levels at which those frequencies are cut into letters")
    KEPT_WORDS = ("kept words", False, "which window patterns are common enough, and useful enough, to keep")
    WORK_DONE = ("work done", False, "how much work fitted in the time limit")
    SPLITS = ("winning splits", False, "the shape of each tree, and the question asked at each branch")
    LEAF_CLASSES = ("leaf classes", True, "the commonest class at each leaf")
    WEIGHT_SCALES = ("weight scales", True, "the rough size of the model's weights")
    WEIGHTS = ("weights", True, "the model's weights, rounded")
    INTERCEPTS = ("intercepts", True, "the model's baseline for each class, rounded")
    LABELS = ("labels", True, "the joint model's label, with noise, for each of some series of its choosing")
    MULTIVIEW_AVERAGES = (
        "multi-view averages",
        False,
        f"each round's average of the network's shared weights. {_SUBTRACTION}",
    )
    PROTOTYPES = (
        "class prototypes",
        False,
        "each round's average features of every class that three parties have",
    )
    ENCODER_AVERAGES = (
        "shared encoder averages",
        False,
        f"each round's average of the detector's shared branch. {_SUBTRACTION}",
    )
    AUTOENCODER_AVERAGES = (
        "autoencoder averages",
        False,
        f"each round's average of a whole autoencoder, which can draw typical series. {_SUBTRACTION}",
    )
    GENERATOR_AVERAGES = (
        "generator averages",
        False,
        f"each round's average of a generator, whose series may be close to real ones. {_SUBTRACTION}",
    )
    EVENT_PAIRS = (
        "event pair counts",
        True,
        f"how often each event follows each other at two or more partners, roughly. {_SUBTRACTION}",
    )

    def __init__(self, label: str, only_p0: bool, meaning: str) -> None:
        self.label, self.only_p0, self.meaning = label, only_p0, meaning

    def audience(self, parties: Sequence[str]) -> list[str]:
        return list(parties[:1] if self.only_p0 else parties)


# By ledger name. Model files can hold entries that no job makes any more.
MEANINGS = {entry.label: entry.meaning for entry in Disclosure} | {
    "feature quartiles": "each summary's rough middle and spread over all parties"
}
