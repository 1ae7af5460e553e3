"""`fedtsc data`: a node's data sets, and their owner's terms."""

import dataclasses
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
lazy from rich.filesize import decimal

from fedtsc_client.errors import SetupError
from fedtsc_client.methods.floors import Floor
from fedtsc_node.cli.common import (
    MethodName,
    folder_argument,
    open_folder,
    release_option,
    say,
    with_options,
)
from fedtsc_node.cli.inspect import inspect
from fedtsc_node.cli.reading import DATA, Reader, reads_files
from fedtsc_node.policy import limits
lazy from fedtsc_client.data.inputs import description_of
lazy from fedtsc_client.data.series import LabelledSeries
lazy from fedtsc_client.methods.release import Release
lazy from fedtsc_node.policy.terms import MODEL_WARNING, VERSIONS_WARNING, Terms
lazy from fedtsc_node.risk.rehearsal import in_plain_words, rehearse
lazy from fedtsc_node.store.datasets import Datasets

_AT_LEAST_ONE = click.IntRange(1)
_TERM_OPTIONS = [
    click.option("--allow", multiple=True, metavar="PARTY", help="A party that may start jobs."),
    click.option(
        "--jobs",
        type=click.IntRange(0),
        help=f"How many more each of those may start. [{limits.DEFAULT_JOBS}]",
    ),
    click.option("--deny", multiple=True, metavar="PARTY", help="A party that may no longer take any part."),
    click.option(
        "--with", "parties", multiple=True, metavar="PARTY", help="Another party that may be in a job."
    ),
    click.option(
        "--method",
        "methods",
        multiple=True,
        type=MethodName(),
        help="A method that may be used; name all that may. [shapelets, intervals and words]",
    ),
    release_option,
    click.option(
        "--labels",
        type=click.IntRange(1, limits.MOST_LABELS),
        help="The most labels that one job gives. One for a series that the initiator picks counts as three. "
        "More show more of who is in the set. [1.5 times its series, from {} to {}]".format(
            *limits.DEFAULT_LABELS
        ),
    ),
    click.option(
        "--model-for",
        multiple=True,
        metavar="PARTY",
        help="A partner that may get as many labels too, for a model of its own; name all that may.",
    ),
    click.option(
        "--own-model/--no-own-model",
        default=None,
        help="Ask for a model of your own in others' jobs. Every other owner must name you with --model-for.",
    ),
    click.option(
        "--unlabelled",
        metavar="NAME",
        help="Another of your data sets, whose series that model learns from too.",
    ),
    click.option("--ask/--no-ask", default=None, help="Approve each job by hand."),
    click.option(
        "--declare",
        "classes",
        multiple=True,
        metavar="CLASS",
        help="A class to declare even if the set lacks it.",
    ),
    click.option("--min-parties", type=_AT_LEAST_ONE, help="Fewest parties in a job. [2]"),
    click.option(
        "--min-class-size",
        type=_AT_LEAST_ONE,
        help=f"Classes of fewer groups, or series if it has none, are held back from models. "
        f"[{limits.DEFAULT_MIN_CLASS_SIZE}]",
    ),
    click.option(
        "--min-leaf-size",
        type=_AT_LEAST_ONE,
        help=f"Fewest series, or groups, in a tree's leaf. [{Floor.LEAF.default}]",
    ),
    click.option(
        "--min-support",
        type=_AT_LEAST_ONE,
        help=f"Fewest series with a kept word; least opened count of events. [{Floor.SUPPORT.default}]",
    ),
]


def _change(
    terms: Terms,
    allow: tuple[str, ...],
    jobs: int | None,
    deny: tuple[str, ...],
    parties: tuple[str, ...],
    **rest: Any,
) -> None:
    if jobs is not None and not allow:
        raise click.UsageError("--jobs applies to the parties named by --allow")
    for party in allow:
        terms.allowed[party] = terms.started.get(party, 0) + (limits.DEFAULT_JOBS if jobs is None else jobs)
    terms.parties = sorted({*terms.parties, *parties})
    for party in deny:
        named = {
            name
            for name in (*terms.allowed, *terms.parties, *terms.model_for)
            if name.casefold() == party.casefold()
        }
        if not named:
            say(
                f"These terms give {party} no part, so there is nothing to deny. Check the name "
                "against those below."
            )
        for name in named:
            terms.forget(name)
    for name, value in rest.items():
        if value not in (None, ()):
            setattr(terms, name, list(value) if isinstance(value, tuple) else value)


def _new_terms(former: Terms | None, options: dict[str, Any]) -> Terms:
    """Removing a set and adding it again gives no more jobs, unless --jobs says so."""
    terms = Terms(started=dict(former.started) if former else {})
    _change(terms, **options)
    if former and options["jobs"] is None:
        terms.allowed |= {party: most for party, most in former.allowed.items() if party in terms.allowed}
    return terms


def _confirm_second_version(yes: bool) -> None:
    say(f"This set's terms release models. {VERSIONS_WARNING}")
    if not yes:
        click.confirm("Register the new version? (--yes skips this question)", abort=True)


def _size(series: LabelledSeries) -> str:
    if series.states:
        return f"{len(series.values)} sequence(s) with {len(series.states)} kinds of event"
    rate = f" at {series.rate:g} Hz" if series.rate else ""
    return "{} series of {} channel(s) and {} samples".format(*series.values.shape) + rate


def _show(name: str, datasets: Datasets) -> None:
    terms, series, stored = datasets.terms(name), datasets.load(name), datasets.stored(name)
    release = f"model. {MODEL_WARNING}"
    if terms.release == Release.LABELS:
        cap = terms.label_cap(len(terms.taking_part(series)[0].values))
        release = f"labels, at most {cap} in a job"
    own_model = "no"
    if terms.own_model:
        own_model = f"yes, with the series of {terms.unlabelled}" if terms.unlabelled else "yes"
    usage = [
        f"{party} ({terms.started.get(party, 0)} of {jobs} jobs used)"
        for party, jobs in terms.allowed.items()
    ]
    say(
        f"{name}\n  size: {_size(series)}, {decimal(stored.size)}\n"
        f"  registered: {stored.written:%Y-%m-%d %H:%M} UTC, SHA-256 {stored.digest[:16]}\n"
        f"  may start jobs: {', '.join(usage) or 'nobody'}\n"
        f"  may also take part: {', '.join(terms.parties) or 'nobody'}\n"
        f"  methods: {', '.join(terms.methods)}{'; each job needs your approval' * terms.ask}\n"
        f"  release: {release}\n"
        f"  may get labels for their own models: {', '.join(terms.model_for) or 'nobody'}\n"
        f"  asks for its own model: {own_model}\n"
        f"  floors: {terms.min_parties} parties; {terms.min_class_size} {series.counted_in} in a class, "
        f"{terms.min_leaf_size} in a leaf, {terms.min_support} with a word"
    )


@click.group(commands=[inspect])
def data() -> None:
    """This node's data sets, and who may train with them."""


@data.command()
@folder_argument
@click.argument("name")
@click.argument("files", type=DATA, nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--replace", is_flag=True, help="Swap the series of NAME, and keep its terms and the jobs used."
)
@click.option("--yes", is_flag=True, help="Do not ask before a new version of a set that releases models.")
@with_options(_TERM_OPTIONS)
@reads_files
def add(
    folder: Path, name: str, files: tuple[Path, ...], replace: bool, yes: bool, read: Reader, **options: Any
) -> None:
    """Register a frozen copy of files' or a folder's series under NAME. Others may use it only if allowed."""
    datasets = open_folder(folder).datasets
    if replace:
        if any(value not in (None, ()) for value in options.values()):
            raise click.UsageError("--replace keeps the terms; change them with `fedtsc data terms`")
        former, terms = None, datasets.terms(name)
    else:
        datasets.check_free(name)
        terms = _new_terms(former := datasets.former_terms(name), options)
    contents, source = read(files), str(files[0])
    say(contents.summary())
    series = LabelledSeries.check(contents.X, contents.y, source, contents.channels, contents.rate)
    series = dataclasses.replace(
        series.grouped(contents.groups, source), description=description_of(contents)
    )
    if terms.opens_weights and (replace or (former and former.started)):
        _confirm_second_version(yes)
    if replace:
        had_groups = False
        with suppress(SetupError):
            had_groups = datasets.load(name).groups is not None
        datasets.replace(name, series)
        if had_groups and series.groups is None:
            say("The former version had groups and this one has none, so the floors now count series.")
    else:
        datasets.unlabelled_for(series, terms)
        datasets.register(name, series, terms)
    say(f"Registered {_size(series)}.")
    if former and former.started:
        say("The jobs used on the removed set of this name still count. --allow with --jobs gives more.")
    if series.groups is not None:
        say(f"They form {series.group_count} group(s). The floors count groups, not series.")
    if held := terms.taking_part(series)[1]:
        floor = f"{terms.min_class_size} {series.counted_in}"
        say(f"Classes of under {floor}, held back from others' jobs: {held}")
    _show(name, datasets)


@data.command()
@folder_argument
@click.argument("name")
def remove(folder: Path, name: str) -> None:
    """Delete a data set's series. A job that is already training finishes, unless you cancel it."""
    open_folder(folder).datasets.remove(name)
    say(f"Removed {name}. Models in {folder / 'models'} are kept, and may hold pieces of its series.")


@data.command("terms")
@folder_argument
@click.argument("name")
@with_options(_TERM_OPTIONS)
def change_terms(folder: Path, name: str, **options: Any) -> None:
    """Change who may use a data set, and how. What is not named stays as it is."""
    datasets = open_folder(folder).datasets
    with datasets.changing_terms(name) as terms:
        _change(terms, **options)
        if terms.unlabelled:
            datasets.unlabelled_for(datasets.load(name), terms)
    _show(name, datasets)


@data.command("list")
@folder_argument
def list_data(folder: Path) -> None:
    """Show each data set's size, date, digest and terms, and the jobs used."""
    datasets = open_folder(folder).datasets
    for name in datasets.names():
        try:
            _show(name, datasets)
        except SetupError as error:
            say(f"{name}\n  {error}")


@data.command()
@folder_argument
@click.argument("name")
def risk(folder: Path, name: str) -> None:
    """Measure what each release would let an initiator find in a data set. Nothing leaves this machine."""
    datasets = open_folder(folder).datasets
    terms = datasets.terms(name)
    say("Rehearsing jobs on this machine, which may take a few minutes.")
    for paragraph in in_plain_words(rehearse(datasets.load(name), terms), terms):
        say(f"\n{textwrap.fill(paragraph, 100)}")
