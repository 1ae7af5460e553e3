"""Holds an agreed job's public sizes against the limits."""

from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.methods.sizes import Limit
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.policy.limits import MOST_CLASSES, MOST_SERIES

_DAEMON_BYTES = 700e6
_LINK_BYTES = 250e6
_COPIES_OF_THE_SERIES = 5


def limits_passed(job: pb.Job) -> list[str]:
    recipe = Recipe(job.offer.method)
    sizes = recipe.sizes(job)
    limits = [Limit("classes", sizes.classes, MOST_CLASSES), Limit("series", sizes.total, MOST_SERIES)]
    limits += [limit for record in recipe.records for limit in record.limits(sizes)]
    return [
        f"the job has {size:,} {what}, past the limit of {most:,}"
        for what, size, most in limits
        if size > most
    ]


def memory_needed(job: pb.Job, name: str) -> float:
    """A generous estimate of one node's peak, in bytes."""
    recipe = Recipe(job.offer.method)
    sizes, party = recipe.sizes(job), [party.party for party in job.parties].index(name)
    values: float = _COPIES_OF_THE_SERIES * sizes.counts[party] * sizes.channels * sizes.length
    values += sum(record.memory(sizes, party) for record in recipe.records)
    return _DAEMON_BYTES + _LINK_BYTES * (len(job.parties) - 1) + 8 * values
