"""A file's rows and columns, before any has a meaning."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.options import Options, key_of

MISSING = ("", "?", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")
# Besides the point or the comma.
THOUSANDS_MARKS = " '\u00a0\u202f"
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    # Columns are numbered from 0, and the index is each row's line in the file.
    frame: pd.DataFrame
    header: list[str]
    # With what a model remembers, as far as it suits this table.
    options: Options
    decimal: str = "."
    # The archives put the label first, which settles a file that could be read either way.
    from_archive: bool = False
    notes: list[str] = field(default_factory=list)

    def column(self, name: str) -> int:
        found = [at for at, own in enumerate(self.header) if own == name]
        found = found or [at for at, own in enumerate(self.header) if key_of(own) == key_of(name)]
        if len(found) != 1:
            raise DataError(
                f"{'more than one' if found else 'no'} column is named {name!r}; it has {self.header[:30]}"
            )
        return found[0]

    def only(self, rows: np.ndarray) -> Table:
        return replace(self, frame=self.frame[rows])

    def has(self, name: str) -> bool:
        return key_of(name) in map(key_of, self.header)

    def name(self, column: int) -> str:
        return repr(self.header[column]) if self.header else str(column + 1)

    def note_left_out(self, columns: list[int], why: str) -> None:
        if columns:
            more = f" and {len(columns) - 10:,} more" * (len(columns) > 10)
            self.notes.append(f"Left out, {why}: {', '.join(map(self.name, columns[:10]))}{more}")

    def numbers(self, columns: list[int], gaps: bool = True) -> np.ndarray:
        """Raises at the first cell that is neither a number nor a gap."""
        block = self.frame[columns]
        for column, dtype in block.dtypes.items():
            if dtype.kind not in "fiub":
                block[column] = self._parsed(block[column])
        values = block.to_numpy(float, na_value=np.nan)
        codes = [
            float(text.replace(",", ".")) for text in self.options.missing or () if NUMBER.fullmatch(text)
        ]
        return np.where(np.isin(values, codes), np.nan, values) if codes and gaps else values

    def is_text(self, column: int) -> bool:
        """Whether it has cells, and none of them is a number."""
        if self.frame[column].dtype.kind in "fiu":
            return False
        present = self.distinct_text(column)
        return bool(len(present)) and not present.str.fullmatch(NUMBER.pattern).any()

    def is_empty(self, column: int) -> bool:
        cells = self.frame[column]
        if cells.dtype.kind in "fiubMm":
            return bool(cells.isna().all())
        return not len(self.distinct_text(column))

    def distinct_text(self, column: int) -> pd.Series:
        text = pd.Series(self.frame[column].dropna().unique()).astype("string").str.strip()
        return text[~text.isin(self._gaps)]

    @property
    def _gaps(self) -> list[str]:
        return [*MISSING, *(self.options.missing or ())]

    def _parsed(self, cells: pd.Series) -> pd.Series:
        text = cells.astype("string").str.strip().fillna("")
        plain, other = text.str.replace("−", "-"), ",."[self.decimal == ","]
        if self.options.decimal:
            grouped = plain.str.fullmatch(
                rf"[-+]?[1-9]\d{{0,2}}([{other}{THOUSANDS_MARKS}]\d{{3}})+([{self.decimal}]\d*)?"
            )
            plain = plain.mask(grouped, plain.str.replace(rf"[{other}{THOUSANDS_MARKS}]", "", regex=True))
        if self.decimal == ",":
            plain = plain.str.translate(str.maketrans(",.", ".,"))
        numbers = pd.to_numeric(plain.mask(text.isin(self._gaps)), errors="coerce")
        if len(bad := text[numbers.isna() & ~text.isin(self._gaps)]):
            raise DataError(
                f"line {bad.index[0]}, column {self.name(cells.name)}: {bad.iloc[0]!r:.40} is not a "
                "plain number "
                f"with {self.decimal!r} as its decimal mark. Pass missing= if it means a gap, decimal= "
                "if it has "
                "marks for thousands, or ignore= to leave the column out"
            )
        return numbers
