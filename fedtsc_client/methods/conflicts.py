"""What both operators are told when a partner's data is left out of a job."""

from fedtsc_client.wire import fedtsc_pb2 as pb

_REASONS = {
    pb.LeftOut.CONTRADICTS: "its labels contradict the initiator's, since its series of some classes look "
    "like the initiator's of others. Check that both sites give each class the same code",
    pb.LeftOut.FLAT: "all of its series are flat and alike, as from a dead sensor. Check its export",
}


def explained(conflict: pb.LeftOut) -> str:
    return f"{conflict.party} was left out: {_REASONS[conflict.reason]}"
