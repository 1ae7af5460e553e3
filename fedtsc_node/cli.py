"""The `fedtsc` command. Heavy imports wait inside the commands, so that help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fedtsc_client import __version__
from fedtsc_client.errors import FedTSCError
from fedtsc_node.limits import (
    DEFAULT_JOBS,
    DEFAULT_MIN_CLASS_SIZE,
    DEFAULT_MIN_LEAF_SIZE,
    DEFAULT_MIN_SUPPORT,
)

if TYPE_CHECKING:
    from fedtsc_node.folder import NodeFolder

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_folder = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
_jobs = click.option(
    "--jobs", type=click.IntRange(0), default=DEFAULT_JOBS, show_default=True, help="Jobs each may start."
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (FedTSCError, OSError) as error:
            raise click.ClickException(str(error)) from None


def _open(path: Path) -> "NodeFolder":
    from fedtsc_node.folder import NodeFolder

    return NodeFolder(path)


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Train a time series classifier with other organisations, without sharing data."""


@main.command()
@click.argument("files", nargs=-1, type=_FILE, metavar="[TRAIN TEST]")
def demo(files: tuple[Path, ...]) -> None:
    """Split a data set over three daemons, and compare training alone, federated and pooled."""
    if len(files) not in (0, 2):
        raise click.UsageError("give both a TRAIN and a TEST file, or neither")
    from fedtsc_node.demo import run_demo

    run_demo(files)


@main.group()
def node() -> None:
    """Make and run this organisation's node."""


@node.command()
@_folder
@click.option("--name", required=True, help="How the other parties know this one.")
@click.option("--address", required=True, metavar="HOST:PORT", help="Where the other parties reach it.")
@click.option("--listen", metavar="HOST:PORT", help="Where it listens, if that differs from the address.")
def init(folder: Path, name: str, address: str, listen: str | None) -> None:
    """Make the node's keys and its public card."""
    from fedtsc_node.folder import CARD, NodeFolder

    card = NodeFolder.create(folder, name, listen or address, address).card()
    click.echo(f"Send {folder / CARD} to the other parties. Its fingerprint is\n{card.fingerprint}")


@node.command()
@_folder
def serve(folder: Path) -> None:
    """Run the daemon until it is interrupted."""
    from fedtsc_node import daemon

    own = _open(folder)
    daemon.serve(own, lambda address: click.echo(f"{own.name} is serving on {address}"))


@main.group()
def peers() -> None:
    """The other parties that this node knows."""


@peers.command("add")
@_folder
@click.argument("card", type=_FILE)
def add_peer(folder: Path, card: Path) -> None:
    """Trust the party on a card."""
    from fedtsc_node.identity import Card

    peer = Card.read(card)
    _open(folder).add_peer(peer)
    click.echo(f"Added {peer.name}. Have them read out their fingerprint, which must be\n{peer.fingerprint}")


@peers.command("list")
@_folder
def list_peers(folder: Path) -> None:
    """Show each peer's name, address and fingerprint."""
    for card in _open(folder).peers().values():
        click.echo(f"{card.name}\t{card.address}\t{card.fingerprint}")


@peers.command("remove")
@_folder
@click.argument("name")
def remove_peer(folder: Path, name: str) -> None:
    """Stop trusting a party."""
    _open(folder).remove_peer(name)


@main.group()
def data() -> None:
    """This node's data sets, and who may train with them."""


@data.command("add")
@_folder
@click.argument("name")
@click.argument("file", type=_FILE)
@click.option("--allow", multiple=True, metavar="PARTY", help="A party that may start jobs on the set.")
@_jobs
@click.option(
    "--min-class-size",
    type=click.IntRange(1),
    default=DEFAULT_MIN_CLASS_SIZE,
    show_default=True,
    help="Smaller classes are held back from other parties' jobs.",
)
@click.option(
    "--min-leaf-size",
    type=click.IntRange(1),
    default=DEFAULT_MIN_LEAF_SIZE,
    show_default=True,
    help="Forests with smaller leaves are refused.",
)
@click.option(
    "--min-support",
    type=click.IntRange(1),
    default=DEFAULT_MIN_SUPPORT,
    show_default=True,
    help="Jobs that keep words found in fewer series are refused.",
)
@click.option(
    "--declare", multiple=True, metavar="CLASS", help="A class to declare even if the set lacks it."
)
def add_data(
    folder: Path,
    name: str,
    file: Path,
    allow: tuple[str, ...],
    jobs: int,
    min_class_size: int,
    min_leaf_size: int,
    min_support: int,
    declare: tuple[str, ...],
) -> None:
    """Register a frozen copy of a file's series under NAME."""
    from fedtsc_client.readers import read_dataset
    from fedtsc_client.series import LabelledSeries
    from fedtsc_node.datasets import Terms, hold_back

    own, series = _open(folder), LabelledSeries.check(*read_dataset(file), str(file))
    own.datasets.register(
        name,
        series,
        Terms(
            dict.fromkeys(allow, jobs),
            classes=list(declare),
            min_class_size=min_class_size,
            min_leaf_size=min_leaf_size,
            min_support=min_support,
        ),
    )
    click.echo("Registered {} series of {} channel(s) and {} samples.".format(*series.values.shape))
    if held := hold_back(series, min_class_size)[1]:
        click.echo(f"Classes of under {min_class_size} series, held back from others' jobs: {held}")


@data.command()
@_folder
@click.argument("name")
@click.argument("party")
@_jobs
def allow(folder: Path, name: str, party: str, jobs: int) -> None:
    """Let PARTY start this many more jobs on a data set. 0 withdraws the permission."""
    with _open(folder).datasets.changing_terms(name) as terms:
        terms.allowed[party] = terms.started.get(party, 0) + jobs


@data.command("list")
@_folder
def list_data(folder: Path) -> None:
    """Show each data set, and the jobs that each party has started on it."""
    datasets = _open(folder).datasets
    for name in datasets.names():
        terms = datasets.terms(name)
        usage = [
            f"{party}: {terms.started.get(party, 0)} of {jobs} jobs" for party, jobs in terms.allowed.items()
        ]
        click.echo(f"{name}\t{', '.join(usage) or 'no other party may use it'}")
