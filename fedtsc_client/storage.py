"""Writing files so that a crash or a full disk leaves the old content."""

import os
import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        rename_durably(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def rename_durably(source: Path, target: Path) -> None:
    """A rename outlasts a power cut only once its folder is synced."""
    os.replace(source, target)
    descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
