"""What a job cost, and what it disclosed to whom."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from fedtsc_client.methods.conflicts import explained
from fedtsc_client.methods.release import Release
from fedtsc_client.wire import fedtsc_pb2 as pb


class Opening(NamedTuple):
    name: str
    audience: tuple[str, ...]
    values: int


class Phase(NamedTuple):
    name: str
    seconds: float
    cpu_seconds: float
    bytes_sent: int
    rounds: int


@dataclass(frozen=True)
class Report:
    """Attributes
    ----------
    job_id : as `fedtsc jobs` and the audit logs know it
    series : the number of series that each party trained with, P0 first
    openings : the job's ledger
    release : "labels" or "model", by the strictest owner's term
    labels : how many this model's owner asked for, under "labels"
    left_out : why each partner was left out whose data conflicts with P0's
    fell_back : whether this is P0's own model, in place of a federated one that was clearly worse
    phases : the totals below, phase by phase
    """

    job_id: str
    series: dict[str, int]
    openings: tuple[Opening, ...]
    phases: tuple[Phase, ...]
    release: str
    labels: int
    left_out: dict[str, str]
    fell_back: bool

    @classmethod
    def of(cls, result: pb.FitResult) -> Self:
        phases = (
            Phase(
                parts[0].name,
                parts[0].seconds,
                sum(part.cpu_seconds for part in parts),
                sum(part.bytes_sent for part in parts),
                max(part.rounds for part in parts),
            )
            for parts in zip(*(tally.phases for tally in result.tallies), strict=True)
        )
        return cls(
            result.job.offer.job_id.hex(),
            {party.party: party.series for party in result.job.parties},
            tuple(Opening(entry.name, tuple(entry.audience), entry.values) for entry in result.openings),
            tuple(phases),
            Release.LABELS.value if result.answers else Release.MODEL.value,
            len(result.answers),
            {conflict.party: explained(conflict) for conflict in result.conflicts},
            result.fell_back,
        )

    @property
    def released(self) -> str:
        """Which release applied and what was set aside, in sentences."""
        notes = [f"{reason}." for reason in self.left_out.values()]
        if self.fell_back:
            notes.append(
                "The federated model was clearly worse on the initiator's series, so this is its own."
            )
        return " ".join([self._release_in_words(), *notes])

    def _release_in_words(self) -> str:
        initiator, *partners = self.series
        if not (partners or self.labels):
            return f"{initiator} trained alone, so nothing was released."
        if self.release == Release.MODEL:
            return (
                f"Release: model. {initiator} got the joint model, and every party saw the choice of "
                "features. Both can show whose series were in the data."
            )
        return (
            f"Release: labels. The joint model stayed in shares, and {initiator} trained its own "
            f"with {self.labels:,} labels from it."
        )

    @property
    def seconds(self) -> float:
        """Wall time on P0's node."""
        return sum(phase.seconds for phase in self.phases)

    @property
    def cpu_seconds(self) -> float:
        """Processor time of all the daemons."""
        return sum(phase.cpu_seconds for phase in self.phases)

    @property
    def bytes_sent(self) -> int:
        """Protocol messages of all the parties, without TLS and gRPC framing."""
        return sum(phase.bytes_sent for phase in self.phases)

    @property
    def rounds(self) -> int:
        """Waits for an answer after sending, on each phase's busiest link."""
        return sum(phase.rounds for phase in self.phases)

    def __repr__(self) -> str:
        return (
            f"<Report: {len(self.series)} parties, release {self.release}, {self.seconds:.1f} s, "
            f"{self.cpu_seconds:.1f} CPU s, "
            f"{self.bytes_sent / 1e6:,.1f} MB, {self.rounds:,} rounds>"
        )
