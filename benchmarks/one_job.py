"""Runs `fedtsc fit` for whole_jobs.py, and times the SDK's `fit` inside it. It works with every release.

python benchmarks/one_job.py Ensemble FIGURES.json fit ...
"""

import json
import sys
from pathlib import Path

from measuring import peak_bytes, timed

import fedtsc_client
from fedtsc_node.cli import main

kind, figures, *command = sys.argv[1:]
classifier = getattr(fedtsc_client, f"Fed{kind}Classifier")


def timed_fit(model, *arrays, fit=classifier.fit, **more):
    seconds, report = timed(lambda: fit(model, *arrays, **more)), model.report_
    peak = max(map(peak_bytes, model.federation.pids.values()))
    Path(figures).write_text(json.dumps([seconds, report.bytes_sent, report.rounds, peak]))
    return model


classifier.fit = timed_fit
main(command)
