"""`fedtsc data`: a node's data sets, and their owner's terms."""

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
    say,
    with_options,
)
from fedtsc_node.policy import limits

if TYPE_CHECKING:
    from fedtsc_node.policy.terms import Terms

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
        help=f"Smaller classes are held back. [{limits.DEFAULT_MIN_CLASS_SIZE}]",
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


def _show(name: str, terms: "Terms") -> None:
    usage = [
        f"{party} ({terms.started.get(party, 0)} of {jobs} jobs used)"
        for party, jobs in terms.allowed.items()
    ]
    say(
        f"{name}\n  may start jobs: {', '.join(usage) or 'nobody'}\n"
        f"  may also take part: {', '.join(terms.parties) or 'nobody'}\n"
        f"  methods: {', '.join(terms.methods)}{'; each job needs your approval' * terms.ask}\n"
        f"  floors: {terms.min_parties} parties; {terms.min_class_size} series in a class, "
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
    from fedtsc_node.policy.small_classes import hold_back
    from fedtsc_node.policy.terms import Terms

    own, terms = open_folder(folder), Terms()
    _change(terms, **options)
    X, y, channels = read(file)
    series = LabelledSeries.check(X, y, str(file), channels)
    own.datasets.register(name, series, terms)
    if series.states:
        say(f"Registered {len(series.values)} sequence(s) with {len(series.states)} kinds of event.")
    else:
        say("Registered {} series of {} channel(s) and {} samples.".format(*series.values.shape))
    if channels:
        say(f"Channels: {', '.join(channels)}")
    if held := hold_back(series, terms.min_class_size)[1]:
        say(f"Classes of under {terms.min_class_size} series, held back from others' jobs: {held}")
    _show(name, terms)


@data.command("terms")
@folder_argument
@click.argument("name")
@with_options(_TERM_OPTIONS)
def change_terms(folder: Path, name: str, **options: Any) -> None:
    """Change who may use a data set, and how. What is not named stays as it is."""
    with open_folder(folder).datasets.changing_terms(name) as terms:
        _change(terms, **options)
    _show(name, terms)


@data.command("list")
@folder_argument
def list_data(folder: Path) -> None:
    """Show each data set's terms, and the jobs used."""
    datasets = open_folder(folder).datasets
    for name in datasets.names():
        _show(name, datasets.terms(name))
