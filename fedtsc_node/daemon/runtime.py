"""Process-wide settings for a process that does nothing but run protocols."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress

from threadpoolctl import threadpool_limits

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # Links run on threads of their own, and spinning BLAS threads would starve them.
    threadpool_limits(1)
    # SciPy brings a BLAS of its own, which is loaded later.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The threads that move frames need the interpreter only briefly, but they need it at once.
    sys.setswitchinterval(0.0005)
    # The collection after each job need not search the modules that are loaded by now.
    gc.freeze()
    if sys.platform == "linux":
        # A frame passes through several threads. On busy cores each would otherwise preempt the one before.
        with suppress(OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    if platform.libc_ver()[0] == "glibc":
        # Reusing freed arrays from one heap saves both page faults and memory.
        for option, value in ((_MMAP_THRESHOLD, 32 << 20), (_TRIM_THRESHOLD, 128 << 20), (_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)
