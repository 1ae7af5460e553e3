"""Divides a job's time among its families and its head."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from fedtsc_node.contract.clock import Contract, Work
from fedtsc_node.contract.costs import FamilyCost, HeadCost
from fedtsc_node.protocols.session import Pace, Session

_FEWEST_COLUMNS = 64
# Where only labels are released, the rest of the limit is for P0's own model.
_JOINT_PORTION = 0.8


@dataclass(frozen=True)
class _Stage(Pace):
    """The arguments of `Contract.batches`, for one protocol."""

    contract: Contract
    work: Callable[[int], Work]
    after: Callable[[int], Work]
    share: float = 1

    def batches(self, units: int) -> Iterator[range]:
        return self.contract.batches(units, self.work, self.after, self.share)

    @property
    def binds(self) -> bool:
        return self.contract.binds


class Schedule:
    def __init__(self, session: Session, families: Sequence[type[FamilyCost]], head: type[HeadCost]) -> None:
        portion = _JOINT_PORTION if session.sizes.labels else 1
        self._contract = Contract(session.group, session.method.contract, session.started, portion)
        self._families = [family(session) for family in families]
        self._head = head(session, self._contract)

    def begin(self, may_refuse: bool = True) -> None:
        """If there is a limit, measure the network, and raise on P0 if no model would fit."""
        smallest_head = self._head.reserve(_FEWEST_COLUMNS, smallest=True)
        least = sum((family.least() for family in self._families), smallest_head)
        self._contract.begin(least, may_refuse)

    def for_family(self, index: int, earlier_columns: int) -> Pace:
        """An equal share, with the later families, of the time that the head can spare."""
        family, *later = self._families[index:]

        def after(done: int) -> Work:
            head = self._head.reserve(earlier_columns + family.columns(done))
            return sum((other.least() for other in later), family.selection(done) + head)

        return _Stage(self._contract, family.batch, after, 1 / (1 + len(later)))

    def for_head(self, columns: int) -> Pace:
        return _Stage(
            self._contract, partial(self._head.batch, columns), lambda _: self._head.finish(columns)
        )
