"""Everything that a job may disclose. docs/security.md has the same table, and a test compares them."""

from collections.abc import Sequence
from enum import Enum

_SUBTRACTION = "All the other parties together can work out one party's part"


class Audience(Enum):
    ALL = "every party"
    P0 = "P0"
    # Of what concerns one partner.
    PARTNER = "that partner"
    PAIR = "P0 and that partner"


class Disclosure(Enum):
    """A ledger name, who learns it, and its meaning."""

    JOB = ("parties and parameters", Audience.ALL, "who takes part, and the method's settings")
    SCHEMAS = (
        "schemas and numbers of series",
        Audience.ALL,
        "each party's channels, series length, sampling rate, class names, numbers of series and release",
    )
    CHANNEL_QUARTILES = (
        "channel quartiles",
        Audience.ALL,
        "each channel's rough middle and spread over all parties",
    )
    P0_SCALES = (
        "P0's channel scales",
        Audience.ALL,
        "each channel's rough middle and spread at the initiator",
    )
    REALIGNMENT = ("realignment", Audience.PARTNER, "whether its own series are rescaled to the initiator's")
    CONFLICT = (
        "conflict",
        Audience.PAIR,
        "whether that partner's labels contradict the initiator's, or its series are flat",
    )
    LEFT_OUT = ("partners left out", Audience.ALL, "which partners are left out for either reason")
    COSTS = ("costs", Audience.P0, "the time and traffic that each party spent")
    CANDIDATE_SHAPES = ("candidate shapes", Audience.ALL, "the sizes of the initiator's candidate patterns")
    KEPT_CANDIDATES = ("kept candidates", Audience.ALL, "which of those patterns tell the classes apart")
    INTERVALS = ("intervals", Audience.ALL, "which stretches of the series are summarised")
    FEATURE_SPREADS = ("feature spreads", Audience.ALL, "how much each kind of summary varies, very roughly")
    KEPT_FEATURES = ("kept features", Audience.ALL, "which summaries tell the classes apart")
    WINDOWS = ("windows", Audience.ALL, "the sizes of the sliding windows")
    COEFFICIENTS = ("coefficients", Audience.ALL, "which frequencies describe a window")
    BREAKPOINTS = (
        "breakpoints",
        Audience.ALL,
        "the rough levels at which those frequencies are cut into letters",
    )
    KEPT_WORDS = (
        "kept words",
        Audience.ALL,
        "which window patterns are common enough, and useful enough, to keep",
    )
    WORK_DONE = ("work done", Audience.ALL, "how much work fitted in the time limit")
    NODES_SEARCHED = (
        "nodes searched",
        Audience.ALL,
        "which ends of each tree have several classes, and enough series to be split",
    )
    SPLITS = ("winning splits", Audience.ALL, "the shape of each tree, and the question asked at each branch")
    LEAF_CLASSES = ("leaf classes", Audience.P0, "the class that wins the vote at each leaf")
    WEIGHT_SCALES = ("weight scales", Audience.P0, "the rough size of the model's weights")
    WEIGHTS = ("weights", Audience.P0, "the model's weights, rounded")
    INTERCEPTS = ("intercepts", Audience.P0, "the model's baseline for each class, rounded")
    LABELS = (
        "labels",
        Audience.P0,
        "the joint model's label, with noise, for each of some series of its choosing",
    )
    PARTNER_LABELS = (
        "partner's labels",
        Audience.PARTNER,
        "the same for series of its own, if it asks for a model and every other owner allows",
    )
    MULTIVIEW_AVERAGES = (
        "multi-view averages",
        Audience.ALL,
        f"each round's average of the network's shared weights. {_SUBTRACTION}",
    )
    PROTOTYPES = (
        "class prototypes",
        Audience.ALL,
        "each round's average features of every class that three parties have",
    )
    ENCODER_AVERAGES = (
        "shared encoder averages",
        Audience.ALL,
        f"each round's average of the detector's shared branch. {_SUBTRACTION}",
    )
    AUTOENCODER_AVERAGES = (
        "autoencoder averages",
        Audience.ALL,
        f"each round's average of a whole autoencoder, which can draw typical series. {_SUBTRACTION}",
    )
    GENERATOR_AVERAGES = (
        "generator averages",
        Audience.ALL,
        f"each round's average of a generator, whose series may be close to real ones. {_SUBTRACTION}",
    )
    EVENT_PAIRS = (
        "event pair counts",
        Audience.P0,
        f"how often each event follows each other at two or more partners, roughly. {_SUBTRACTION}",
    )

    def __init__(self, label: str, who: Audience, meaning: str) -> None:
        self.label, self.who, self.meaning = label, who, meaning

    def audience(self, parties: Sequence[str]) -> list[str]:
        """Of what concerns one partner, each partner learns only its own."""
        return list({Audience.P0: parties[:1], Audience.PARTNER: parties[1:]}.get(self.who, parties))


# By ledger name. Model files can hold entries that no job makes any more.
MEANINGS = {entry.label: entry.meaning for entry in Disclosure} | {
    "feature quartiles": "each summary's rough middle and spread over all parties"
}
