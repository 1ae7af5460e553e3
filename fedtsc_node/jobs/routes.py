"""How each pair of a job's parties gets its link: either side dials, or P0 relays between two partners."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fedtsc_client.errors import FedTSCError, JobError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import NODE_CERTIFICATE
from fedtsc_node.jobs.job import Job
from fedtsc_node.store.folder import NODE_KEY, NodeFolder
from fedtsc_node.store.identity import Card, days_left, too_early
from fedtsc_node.transport import streams
from fedtsc_node.transport.link import Link
from fedtsc_node.transport.reaching import Route, reach
from fedtsc_node.transport.tunnel import Tunnel

_CALL_BACK_SECONDS = 25


def check_dates(*cards: Card) -> None:
    for card in cards:
        if problem := too_early(card):
            raise JobError(problem)
        if days_left(card.certificate) < 0:
            raise JobError(
                f"{card.name}'s certificate has expired; it must run `fedtsc node renew` and send the card"
            )


def dial(
    folder: NodeFolder,
    card: Card,
    link: Link,
    join: bytes | None = None,
    worth_waiting: Callable[[], bool] = lambda: False,
) -> None:
    route = Route(card.name, card.address, card.certificate, folder.credentials())
    channel = reach(route, worth_waiting)
    # If the job has just been aborted, carrying the link is what tells the peer and closes the channel.
    with suppress(FedTSCError):
        if join is not None:
            link.send_frame(pb.Frame(join=join))
    streams.carry(link, route, channel, folder.link_seconds)


def link_partner(job: Job, partner: str) -> None:
    """On P0: dial the partner, or have it dial in if it accepts no inbound connection."""
    card, link = job.folder.peers()[partner], job.links[partner]
    link.on_relay = partial(_forward, job, partner)
    if card.address:
        return dial(job.folder, card, link, worth_waiting=lambda: not (job.error or job.offer.dry_run))
    if not job.folder.card().address:
        raise JobError(
            f"neither {job.node.name} nor {partner} accepts inbound connections; one needs an address"
        )
    job.node.summon(partner, job.offer.job_id, lambda: link.is_carried or bool(job.error), _CALL_BACK_SECONDS)
    if not link.is_carried:
        raise JobError(
            f"{partner} has not dialled in; check that its daemon runs and has {job.node.name}'s card"
        )


def expect_relays(job: Job) -> None:
    """On a partner: accept a tunnel from any partner that starts one."""

    def receive(relay: pb.Relay) -> None:
        try:
            if relay.party not in job.links or relay.party == job.initiator:
                raise JobError(f"{job.initiator} relayed bytes from a party that is not a partner")
            (job.tunnels.get(relay.party) or _tunnel(job, relay.party, calling=False)).feed(relay.data)
        except FedTSCError as error:
            job.abort(error)

    job.links[job.initiator].on_relay = receive


def link_fellow_partner(job: Job, other: str) -> None:
    """On a partner. The earlier of two calls, unless only the earlier can be called."""
    first, second = (member for member in job.offer.members if member.name in (job.node.name, other))
    caller = second if first.accepts_calls and not second.accepts_calls else first
    if caller.name == other:
        return None
    card = job.folder.peers()[other]
    try:
        if card.address:
            return dial(job.folder, card, job.links[other], job.offer.job_id)
    except JobError:
        # The tunnel pins the same certificate, so falling back to it trusts nothing more.
        job.raise_if_aborted()
    _tunnel(job, other, calling=True).feed(b"")


def _tunnel(job: Job, other: str, calling: bool) -> Tunnel:
    own = (job.folder.path / NODE_CERTIFICATE, job.folder.path / NODE_KEY)
    send = partial(job.links[job.initiator].relay, other)
    pinned = job.folder.peers()[other].certificate
    job.tunnels[other] = Tunnel(job.links[other], job.id, own, pinned, send, calling)
    return job.tunnels[other]


def _forward(job: Job, sender: str, relay: pb.Relay) -> None:
    if relay.party not in job.links or relay.party == sender:
        job.abort(JobError(f"{sender} asked to relay bytes to a party that is not a partner"))
    elif job.links[relay.party].is_backed_up:
        job.abort(JobError(f"far more is waiting for {relay.party} than the protocol allows"))
    else:
        job.links[relay.party].relay(sender, relay.data)
