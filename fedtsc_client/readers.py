"""Labelled series from files."""

import os
from pathlib import Path

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.series import check_series


def read_dataset(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """(X, y) from the archives' `.ts`, `.tsv` or `.txt`, or from an `.npz` with arrays `X` and `y`."""
    path = Path(path)
    readers = {".npz": _read_npz, ".ts": _read_ts, ".tsv": _read_rows, ".txt": _read_rows}
    if path.suffix.lower() not in readers:
        raise DataError(f"{path}: expected a file ending in {', '.join(readers)}")
    try:
        X, y = readers[path.suffix.lower()](path)
    except (OSError, ValueError, KeyError, IndexError) as error:
        raise DataError(f"{path}: {error}") from None
    return check_series(X, str(path)), y


def _read_npz(path: Path) -> tuple[np.ndarray, np.ndarray]:
    with np.load(path) as arrays:
        return arrays["X"], arrays["y"]


def _read_ts(path: Path) -> tuple[np.ndarray, np.ndarray]:
    from aeon.datasets import load_from_ts_file

    return load_from_ts_file(str(path))


def _read_rows(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = np.loadtxt(path, ndmin=2, encoding="utf-8-sig")
    return table[:, 1:], table[:, 0]
