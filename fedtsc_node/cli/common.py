"""What the commands share. Heavy imports wait inside functions, so that help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fedtsc_node.folder import NodeFolder

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


def open_folder(path: Path) -> "NodeFolder":
    from fedtsc_node.folder import NodeFolder

    return NodeFolder(path)


def say(text: str) -> None:
    """Names and labels come from other people, so control characters are shown rather than obeyed."""
    click.echo("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text))
