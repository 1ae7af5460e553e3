"""The largest job that a node accepts. Ring sizes, noise flooding and memory use rest on these."""

MOST_PARTIES = 16
MOST_SERIES = 100_000
MOST_CLASSES = 256
MOST_FEATURE_VALUES = 1 << 25
MOST_DISTANCES = 1 << 32
MOST_HEAD_WORK = 1 << 30
MOST_WORD_COUNTS = 1 << 29
MOST_INDICATORS = 1 << 26
MOST_RUNNING_JOBS = 4
MOST_CALLS_FROM_ONE_PEER = 16
APPROVAL_HOURS = 24

# The floors that a data owner gets unless it chooses others.
DEFAULT_JOBS = 10
DEFAULT_MIN_CLASS_SIZE = 3
DEFAULT_MIN_LEAF_SIZE = 3
DEFAULT_MIN_SUPPORT = 5
DEFAULT_MEMORY_GB = 8
METHODS = ("shapelets", "intervals", "words")
