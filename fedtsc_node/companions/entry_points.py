"""Each companion's protocol, imported only for its jobs: PyTorch is optional, and SciPy slow to load."""

from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.session import Session
lazy from fedtsc_node.companions import anomalies, markov, multiview, timegan


def train_multiview(session: Session) -> pb.FitResult:
    return multiview.train(session)


def train_detector(session: Session) -> pb.FitResult:
    return anomalies.train(session)


def train_generator(session: Session) -> pb.FitResult:
    return timegan.train(session)


def train_mixture(session: Session) -> pb.FitResult:
    return markov.train(session)
