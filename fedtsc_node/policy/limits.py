"""The largest job that a node accepts. Ring sizes, noise flooding and memory use rest on these.

Each record in `fedtsc_client.methods` adds its own.
"""

MOST_PARTIES = 16
MOST_SERIES = 100_000
MOST_CLASSES = 256
MOST_LABELS = 10_000
MOST_STATES = 256
MOST_RUNNING_JOBS = 4
# Jobs that a node has offered and not finished. Its further ones wait their turn.
MOST_OFFERED_JOBS = 12
# Twice what a peer can need, since a call that replaces a dead one comes before that one ends.
MOST_CALLS_FROM_ONE_PEER = 64
APPROVAL_HOURS = 24

# What a data owner gets unless it chooses others.
DEFAULT_JOBS = 10
# Labels in one job: three for every two of the set's series, within these bounds.
DEFAULT_LABELS = (120, 2000)
DEFAULT_MIN_CLASS_SIZE = 3
DEFAULT_MEMORY_GB = 8
# The silence after which a link's peer counts as gone, and the range that `node.json` may choose from.
DEFAULT_LINK_SECONDS = 25
LINK_SECONDS = (8, 3600)
