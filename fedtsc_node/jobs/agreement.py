"""The checks that every party makes on a job's public description, before any secure work."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fedtsc_client import __version__
from fedtsc_client.data import labels
from fedtsc_client.data.events import places_among
from fedtsc_client.data.labels import place_among
from fedtsc_client.data.rates import check_rate, rates_differ
from fedtsc_client.data.series import Input, LabelledSeries, in_channel_order, is_ragged, true_lengths
from fedtsc_client.errors import DataError, RefusedError
from fedtsc_client.methods.recipe import NEEDS_TORCH, Recipe
from fedtsc_client.methods.sizes import pooled_classes
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import JOB_ID_BYTES
from fedtsc_node.jobs.sizing import DAEMON_BYTES, limits_passed, memory_needed
from fedtsc_node.policy.limits import MOST_CLASSES, MOST_PARTIES, MOST_STATES
from fedtsc_node.store.folder import NodeFolder
from fedtsc_node.training import catalogue

PROTOCOL_VERSION = 6


def declare(
    party: str, data: LabelledSeries, named: Iterable[pb.Label] | None = None, most_labels: int = 0
) -> pb.Declaration:
    """The classes are the party's own unless others are `named`, which hides which of those it has."""
    classes = {label.name: label for label in (data.classes if named is None else named)}
    if len(classes) > MOST_CLASSES:
        raise DataError(f"{party} has more than {MOST_CLASSES} classes; are its labels continuous values?")
    series, channels, length = data.values.shape
    if data.states:
        # No message depends on a log's length, so it need not be declared.
        return pb.Declaration(party=party, series=series, channels=1, length=1, classes=data.classes)
    if ragged := is_ragged(data.values):
        lengths = true_lengths(data.values)
        # The next of four steps in each doubling, so that the longest series' length stays private.
        unit = max(4, 1 << int(lengths.max()).bit_length() >> 3)
        length = -(-lengths.max() // unit) * unit
    return pb.Declaration(
        party=party,
        series=series,
        channels=channels,
        length=length,
        classes=[classes[name] for name in sorted(classes)],
        ragged=ragged,
        channel_names=data.channels,
        most_labels=most_labels,
        rate=data.rate,
    )


def conform(party: str, data: LabelledSeries, offer: pb.Offer) -> LabelledSeries:
    """A partner's data with its channels in P0's order, and its classes or events in P0's spelling."""
    takes = Recipe(offer.method).takes
    if offer.states:
        places, known = places_among(data.states, offer.states), ~np.isnan(data.values)
        values = np.where(known, places[np.where(known, data.values, 0).astype(int)], np.nan)
        return replace(data, values=values, states=list(offer.states))
    values = in_channel_order(data.values, data.channels, offer.channel_names, party)
    channels = offer.channel_names if data.channels and offer.channel_names else data.channels
    data = replace(data, values=values, channels=list(channels))
    if takes != Input.LABELLED:
        return data
    classes = list(offer.classes)
    places = np.array([place_among(label, classes) for label in data.classes], int)
    used, codes = np.unique(places[data.codes], return_inverse=True)
    return replace(data, codes=codes, classes=[classes[place] for place in used])


def check_overlap(party: str, own: list[str], offer: pb.Offer) -> None:
    """Lists with little in common usually name the same classes in two ways."""
    theirs = [label.name for label in offer.classes]
    common, fewest = (
        len(set(labels.find_all(own, theirs)) - {None}),
        min(len(set(own)), len(theirs)),
    )
    if fewest > 1 and 2 * common < fewest:
        raise DataError(
            f"the classes barely overlap: {offer.members[0].name} has {theirs}, and {party} has {own}. "
            f"Rename them or, if they do differ, have {party} declare the others' classes too"
        )


def check_offer(offer: pb.Offer, party: str) -> None:
    if offer.protocol_version != PROTOCOL_VERSION:
        raise RefusedError(
            f"{party} runs FedTSC {__version__} and speaks protocol version {PROTOCOL_VERSION}, but the job "
            f"uses {offer.protocol_version}; upgrade FedTSC on the node with the lower number"
        )
    names = [member.name for member in offer.members]
    if len(names) > MOST_PARTIES or len(set(names)) < len(names) or party not in names:
        raise DataError(f"a job needs up to {MOST_PARTIES} different parties, {party} among them")
    if len(offer.job_id) != JOB_ID_BYTES:
        raise DataError(f"a job's id has {JOB_ID_BYTES} bytes")
    check_rate(offer.rate or None, "the job")
    recipe = Recipe(offer.method)
    recipe.check()
    if unknown := [record.name for record in recipe.records if record not in catalogue.RECORDS]:
        raise DataError(f"{party} has no protocol for {unknown[0]}")
    if recipe.lacks_torch:
        raise RefusedError(f"{party} {NEEDS_TORCH}")
    if not offer.dry_run:
        _check_party_count(offer, names)
        if bool(offer.states) != (recipe.takes == Input.EVENTS):
            raise DataError("a job lists kinds of event if, and only if, its method takes an event log")
    if len(offer.states) > MOST_STATES:
        raise DataError(f"the job has {len(offer.states):,} kinds of event, past the limit of {MOST_STATES}")
    if recipe.companion:
        recipe.companion.check_states(offer.method, len(offer.states))


def _check_party_count(offer: pb.Offer, names: list[str]) -> None:
    companion = Recipe(offer.method).companion
    if companion and 1 < len(names) < companion.least_parties:
        raise RefusedError(
            f"{companion.name} opens sums, so it needs {companion.least_parties} parties that have data, "
            f"and the job has only {' and '.join(names)}"
        )


def check_dry_run(job: pb.Job, folder: NodeFolder) -> None:
    """As far as the parties have described their data."""
    if described := [party for party in job.parties if party.series]:
        check_job(pb.Job(offer=job.offer, parties=described), folder)


def check_job(job: pb.Job, folder: NodeFolder) -> None:
    """One error lists every problem."""
    if not all(party.series and party.channels and party.length for party in job.parties):
        raise DataError("a party declared an empty data set")
    if not job.offer.dry_run:
        # Again, since a partner that held everything back has been left out.
        _check_party_count(job.offer, [party.party for party in job.parties])
    first, problems = job.parties[0], []
    for party in job.parties[1:]:
        if party.channels != first.channels:
            problems.append(
                f"{party.party} has {party.channels} channel(s), but {first.party} has {first.channels}"
            )
        if party.length != first.length and not any(other.ragged for other in job.parties):
            problems.append(
                f"{party.party} has series of length {party.length}, but {first.party} of {first.length}"
            )
    timed = [party for party in job.parties if party.rate]
    for party in timed[1:]:
        if rates_differ(party.rate, timed[0].rate):
            problems.append(
                f"{party.party} samples at {party.rate:g} Hz and {timed[0].party} at {timed[0].rate:g} Hz, "
                f"and they can be resampled only if {first.party} gives its own rate"
            )
    named = {party.party: list(party.channel_names) for party in job.parties if party.channel_names}
    if len({tuple(map(labels.fold, names)) for names in named.values()}) > 1:
        problems.append(f"the channels' names or order differ: {named}")
    classifies = Recipe(job.offer.method).takes == Input.LABELLED
    if classifies and len(pooled_classes(job)) < 2 and not job.offer.dry_run:
        names = ", ".join(party.party for party in job.parties)
        problems.append(f"the series of {names} have only one class, and a classifier needs two")

    problems += limits_passed(job)
    if problems:
        raise DataError("; ".join(problems))
    if any(party.party == folder.name for party in job.parties):
        _check_memory(job, folder)


def _check_memory(job: pb.Job, folder: NodeFolder) -> None:
    needed = DAEMON_BYTES + memory_needed(job, folder.name)
    if needed > folder.memory_bytes:
        raise RefusedError(
            f"the job may need {needed / 1e9:.1f} GB on {folder.name}, "
            f"past its memory_gb of {folder.memory_bytes / 1e9:g}"
        )
