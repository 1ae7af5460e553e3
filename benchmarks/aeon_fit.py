"""Times one of aeon's fits for whole_jobs.py. It prints an empty line as it starts, and then the seconds.

python benchmarks/aeon_fit.py Weasel SERIES.npz

It may take half of the machine's memory. If that is too little, it prints nothing more.
"""

import os
import resource
import sys
from contextlib import suppress

import numpy as np
from aeon.classification.dictionary_based import MUSE, WEASEL
from aeon.classification.shapelet_based import ShapeletTransformClassifier
from measuring import timed


def rival(kind, X):
    if kind == "Shapelet":
        return ShapeletTransformClassifier(n_jobs=2, random_state=0)
    # MUSE is WEASEL for several channels.
    words = WEASEL if X.ndim == 2 or X.shape[1] == 1 else MUSE
    return words(support_probabilities=True, n_jobs=2, random_state=0)


def main():
    kind, (X, y) = sys.argv[1], np.load(sys.argv[2]).values()
    most = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    # This compiles its code.
    rival(kind, X).fit(X[:12, ..., :30], np.resize(np.unique(y)[:3], 12))
    print(flush=True)
    with suppress(MemoryError):
        print(timed(rival(kind, X).fit, X, y), flush=True)


if __name__ == "__main__":
    main()
