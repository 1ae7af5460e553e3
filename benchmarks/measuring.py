"""Clocks and memory gauges. Memory is read from Linux's /proc."""

import re
import time
from pathlib import Path


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def peak_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def reset_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")
