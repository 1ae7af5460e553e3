"""Who holds which series in a test of membership."""

from typing import NamedTuple, Self

import numpy as np

from fedtsc_node.local.baselines import Arrays


class Roles(NamedTuple):
    """An initiator's series, and then its candidates, with their classes counted from 0."""

    series: np.ndarray
    codes: np.ndarray
    known: int
    # For each candidate, whether a partner trains with it.
    is_member: np.ndarray

    @classmethod
    def of(cls, own: Arrays, members: Arrays, outsiders: Arrays) -> Self:
        """The candidates are shuffled, so that no tie favours the members."""
        series, labels = map(np.concatenate, zip(own, members, outsiders, strict=True))
        known = len(own[1])
        order = np.random.default_rng(0).permutation(len(labels) - known)
        rows = np.concatenate([np.arange(known), known + order])
        return cls(
            series[rows], np.unique(labels, return_inverse=True)[1][rows], known, order < len(members[1])
        )

    def with_false_labels(self) -> Self:
        """The initiator trains on its whole list, with every label wrong (Tramèr et al., CCS 2022).

        The joint model then learns an outsider's wrong label, which a member's true one cancels.
        """
        series, codes = self.series[self.known :], self.codes[self.known :]
        wrong = (codes + 1) % (self.codes.max() + 1)
        return self._replace(
            series=np.concatenate([series, series]), codes=np.append(wrong, codes), known=len(codes)
        )

    @property
    def own(self) -> Arrays:
        return self.series[: self.known], self.codes[: self.known]

    @property
    def members(self) -> Arrays:
        return self.series[self.known :][self.is_member], self.codes[self.known :][self.is_member]
