"""`fedtsc data inspect`: what the reader makes of a file, before anything is registered or trained."""

from pathlib import Path

import click

from fedtsc_client.errors import DataError
from fedtsc_node.cli.common import say
from fedtsc_node.cli.output import OUTPUT
from fedtsc_node.cli.reading import DATA, Reader, reads_files
lazy from fedtsc_client.data.events import Events
lazy from fedtsc_client.explaining.plots import draw_examples
lazy from fedtsc_client.storage import write_atomically


@click.command()
@click.argument("files", type=DATA, nargs=-1, required=True, metavar="FILE...")
@click.option("--plot", type=OUTPUT, help="Write a PNG picture of a few series of each class here.")
@reads_files
def inspect(files: tuple[Path, ...], plot: Path | None, read: Reader) -> None:
    """Show the layout, channels, rate and classes that files are read with, and whatever is left out."""
    found = read(files)
    say(found.summary())
    if plot:
        if isinstance(found.X, Events):
            raise DataError("an event log has no series to plot")
        write_atomically(plot, draw_examples(found.X, found.y, found.channels, found.rate).png())
