"""Writes one third of GunPoint's training series: demo_share.py SHARE FILE."""

import sys

import numpy as np
from aeon.datasets import load_gunpoint

from fedtsc_node.local.baselines import deal

X, y = deal(*load_gunpoint(split="train"), 3)[int(sys.argv[1])]
np.savez(sys.argv[2], X=X, y=y)
