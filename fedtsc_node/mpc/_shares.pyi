import numpy as np
from numpy.typing import NDArray

def pack_corrections(
    zero: NDArray[np.unsignedinteger],
    one: NDArray[np.unsignedinteger],
    values: NDArray[np.uint64],
    widths: NDArray[np.int64],
    words: NDArray[np.uint64],
) -> None: ...
def add_sender_share(
    total: NDArray[np.uint64],
    flips: NDArray[np.uint8],
    zero: NDArray[np.unsignedinteger],
    one: NDArray[np.unsignedinteger],
) -> None: ...
def add_chooser_share(
    total: NDArray[np.uint64],
    bits: NDArray[np.uint8],
    choice: NDArray[np.uint8],
    chosen: NDArray[np.unsignedinteger],
    widths: NDArray[np.int64],
    corrections: NDArray[np.uint64],
) -> None: ...
def seal_tables(
    tables: NDArray[np.uint16], flips: NDArray[np.uint8], zero: NDArray[np.uint16], one: NDArray[np.uint16]
) -> None: ...
def unseal_entries(
    tables: NDArray[np.uint16], indices: NDArray[np.uint8], chosen: NDArray[np.uint16], out: NDArray[np.uint8]
) -> None: ...
def dot_rows(left: NDArray[np.uint64], right: NDArray[np.uint64], out: NDArray[np.uint64]) -> None: ...
