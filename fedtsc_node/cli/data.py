"""`fedtsc data`: a node's data sets, and their owner's terms."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fedtsc_client.methods.floors import Floor
from fedtsc_node.cli.common import (
    FILE,
    MethodName,
    Reader,
    folder_argument,
    open_folder,
    reads_files,
    release_option,
    say,
    with_options,
)
from fedtsc_node.policy import limits

if TYPE_CHECKING:
    from fedtsc_node.policy.terms import Terms
    from fedtsc_node.store.datasets import Datasets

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
        help=f"Fewest series in a tree's leaf. [{Floor.LEAF.default}]",
    ),
    click.option(
        "--min-support",
        type=_AT_LEAST_ONE,
        help=f"Fewest series with a kept word; least opened count of events. [{Floor.SUPPORT.default}]",
    ),
]


def _change(
    terms: "Terms",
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
        terms.forget(party)
    for name, value in rest.items():
        if value not in (None, ()):
            setattr(terms, name, list(value) if isinstance(value, tuple) else value)


def _show(name: str, datasets: "Datasets") -> None:
    from fedtsc_client.methods.release import Release
    from fedtsc_node.policy.terms import MODEL_WARNING

    terms, series = datasets.terms(name), datasets.load(name)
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
        f"{name}\n  may start jobs: {', '.join(usage) or 'nobody'}\n"
        f"  may also take part: {', '.join(terms.parties) or 'nobody'}\n"
        f"  methods: {', '.join(terms.methods)}{'; each job needs your approval' * terms.ask}\n"
        f"  release: {release}\n"
        f"  may get labels for their own models: {', '.join(terms.model_for) or 'nobody'}\n"
        f"  asks for its own model: {own_model}\n"
        f"  floors: {terms.min_parties} parties; {terms.min_class_size} {series.counted_in} in a class, "
        f"{terms.min_leaf_size} in a leaf, {terms.min_support} with a word"
    )


@click.group()
def data() -> None:
    """This node's data sets, and who may train with them."""


@data.command()
@folder_argument
@click.argument("name")
@click.argument("file", type=FILE)
@with_options(_TERM_OPTIONS)
@reads_files
def add(folder: Path, name: str, file: Path, read: Reader, **options: Any) -> None:
    """Register a frozen copy of a file's series under NAME. Nobody else may use it unless allowed."""
    from fedtsc_client.data.series import LabelledSeries
    from fedtsc_node.policy.terms import Terms

    own, terms = open_folder(folder), Terms()
    _change(terms, **options)
    X, y, channels = contents = read(file)
    series = LabelledSeries.check(X, y, str(file), channels).grouped(contents.groups, str(file))
    own.datasets.unlabelled_for(series, terms)
    own.datasets.register(name, series, terms)
    if series.states:
        say(f"Registered {len(series.values)} sequence(s) with {len(series.states)} kinds of event.")
    else:
        say("Registered {} series of {} channel(s) and {} samples.".format(*series.values.shape))
    if series.groups is not None:
        say(f"They form {series.group_count} group(s). The floors count groups, not series.")
    if channels:
        say(f"Channels: {', '.join(channels)}")
    if held := terms.taking_part(series)[1]:
        floor = f"{terms.min_class_size} {series.counted_in}"
        say(f"Classes of under {floor}, held back from others' jobs: {held}")
    _show(name, own.datasets)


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
    """Show each data set's terms, and the jobs used."""
    datasets = open_folder(folder).datasets
    for name in datasets.names():
        _show(name, datasets)


@data.command()
@folder_argument
@click.argument("name")
def risk(folder: Path, name: str) -> None:
    """Measure what each release would let an initiator find in a data set. Nothing leaves this machine."""
    from fedtsc_node.risk.rehearsal import in_plain_words, rehearse

    datasets = open_folder(folder).datasets
    terms = datasets.terms(name)
    say("Rehearsing jobs on this machine, which may take a few minutes.")
    for paragraph in in_plain_words(rehearse(datasets.load(name), terms), terms):
        say(f"\n{textwrap.fill(paragraph, 100)}")
