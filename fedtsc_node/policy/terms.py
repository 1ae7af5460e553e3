"""The terms on which others may train with a data set. Whatever they do not allow is refused."""

from dataclasses import dataclass, field

from fedtsc_client.errors import RefusedError
from fedtsc_client.methods.catalogue import FAMILIES
from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.recipe import Recipe, disclosures_of
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.policy import limits


@dataclass
class Terms:
    # How many jobs each initiator may start in all, or None for no limit.
    allowed: dict[str, int | None] = field(default_factory=dict)
    started: dict[str, int] = field(default_factory=dict)
    # Who else may take part in a job, besides the initiators.
    parties: list[str] = field(default_factory=list)
    # The companions reveal more, so they are allowed only by name.
    methods: list[str] = field(default_factory=lambda: list(FAMILIES))
    ask: bool = False
    # Class names to declare whether the set has them or not.
    classes: list[str] = field(default_factory=list)
    min_parties: int = 2
    min_class_size: int = limits.DEFAULT_MIN_CLASS_SIZE
    min_leaf_size: int = Floor.LEAF.default
    min_support: int = Floor.SUPPORT.default

    def check(self, owner: str, offer: pb.Offer, parties: list[str]) -> None:
        """Raises a RefusedError that names the owner and the rule, an option of `fedtsc data terms`."""
        initiator, recipe = parties[0], Recipe(offer.method)
        most, strangers = self.allowed.get(initiator), set(parties) - {owner, *self.parties, *self.allowed}
        barred = [name for name in recipe.names if name not in self.methods]
        floors = {Floor.LEAF: self.min_leaf_size, Floor.SUPPORT: self.min_support}
        rules = [
            ("allow", initiator not in self.allowed, f"it has no such data set that {initiator} may use"),
            (
                "jobs",
                most is not None and self.started.get(initiator, 0) >= most,
                f"{initiator} has used its {most} job(s)",
            ),
            ("with", bool(strangers), f"it may not be used together with {', '.join(sorted(strangers))}"),
            ("method", bool(barred), f"it may not be used for {', '.join(barred)}"),
            (
                "min-parties",
                len(parties) < self.min_parties and not offer.dry_run,
                f"a job needs {self.min_parties} parties",
            ),
            *(
                (floor.option, asked < floors[floor], f"{floor.parameter} must be at least {floors[floor]}")
                for floor, asked in recipe.floors(len(parties))
            ),
        ]
        for rule, broken, reason in rules:
            if broken:
                raise RefusedError(
                    f"{owner} refuses a job on {offer.dataset!r:.60} under its rule --{rule}: {reason}"
                )

    def forget(self, party: str) -> None:
        self.allowed.pop(party, None)
        self.parties = [name for name in self.parties if name != party]


def in_plain_words(offer: pb.Offer) -> list[str]:
    """What the job would reveal, and to whom."""
    names = [member.name[:60] for member in offer.members[: limits.MOST_PARTIES]]
    return [f"{', '.join(entry.audience(names))}: {entry.meaning}" for entry in disclosures_of(offer)]
