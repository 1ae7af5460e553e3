"""Times one fit for whole_jobs.py. It uses only what every release documents.

python benchmarks/one_job.py Ensemble SHARES.npz
"""

import json
import sys
import warnings
from itertools import batched

import numpy as np
from measuring import timed

import fedtsc_client
from fedtsc_node import LocalFederation

warnings.simplefilter("ignore", UserWarning)
own, *partners = batched(np.load(sys.argv[2]).values(), 2, strict=True)
with LocalFederation({f"P{index}": share for index, share in enumerate(partners, 1)}) as federation:
    model = getattr(fedtsc_client, f"Fed{sys.argv[1]}Classifier")(federation, random_state=0, progress=False)
    print(json.dumps([timed(model.fit, *own), model.report_.bytes_sent, model.report_.rounds]))
