"""Trains through plant's node: demo_client.py NODE_FOLDER."""

import sys

from aeon.datasets import load_gunpoint

from fedtsc_client import FedWeaselClassifier, connect

model = FedWeaselClassifier(federation=connect(sys.argv[1]), dataset="gunpoint", random_state=0).fit()
print(f"trained with {model.report_.series}: {model.report_}")
print(f"accuracy {model.score(*load_gunpoint(split='test')):.3f}")
