"""The largest job that a node accepts. Ring sizes, noise flooding and memory use rest on these."""

MOST_PARTIES = 16
MOST_SERIES = 100_000
MOST_CLASSES = 256
MOST_FEATURE_VALUES = 1 << 25
MOST_DISTANCES = 1 << 32
