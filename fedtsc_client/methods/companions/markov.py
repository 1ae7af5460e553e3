"""The mixture of Markov chains."""

from typing import Any

from fedtsc_client.checks import one_of, whole
from fedtsc_client.data.series import MOST_EVENTS, Input
from fedtsc_client.errors import DataError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.records import CompanionRecord
from fedtsc_client.methods.sizes import Sizes
from fedtsc_client.models.mixture import Mixture
from fedtsc_client.wire import fedtsc_pb2 as pb

MOST_CHAINS = 16


def parameters(chains: Any, selection: Any, min_support: Any) -> pb.MarkovParameters:
    return pb.MarkovParameters(
        chains=0 if chains is None else whole("n_chains", chains, 1, MOST_CHAINS),
        selection=one_of("selection", selection, pb.MarkovParameters.Selection),
        min_support=whole("min_support", min_support, 1, 100_000),
    )


class MarkovRecord(CompanionRecord):
    name, takes = "markov", Input.EVENTS
    opens = (Disclosure.EVENT_PAIRS,)
    parts = (Mixture,)

    def check(self, method: pb.Method) -> None:
        own = method.markov
        parameters(own.chains or None, own.selection, own.min_support)

    def check_states(self, method: pb.Method, states: int) -> None:
        if method.markov.chains > states > 0:
            raise DataError(f"n_chains is more than the {states} kinds of event")

    def floors(self, method: pb.Method, parties: int) -> dict[Floor, int]:
        return {Floor.SUPPORT: method.markov.min_support}

    def memory(self, sizes: Sizes, party: int) -> float:
        # A log's length is not declared.
        return 4 * MOST_EVENTS


RECORD = MarkovRecord()
