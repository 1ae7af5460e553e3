"""Checks on the messages of a recorded job."""

import numpy as np
from scipy.stats import binom, chi2

# Masks come from the operating system, so each statistical check is allowed this chance of a false alarm.
FALSE_ALARM = 1e-11
PLANTED = 0.123456789012345


def assert_uniform(data):
    data = np.frombuffer(data, np.uint8)
    # The last byte may be padding.
    bits, ones = 8 * (len(data) - 1), int(np.bitwise_count(data[:-1]).sum())
    assert bits < 64 or binom.cdf(min(ones, bits - ones), bits, 0.5) > FALSE_ALARM / 2
    if len(data) > 10_000:
        counts = np.bincount(data, minlength=256)
        assert chi2.sf(counts.var() * 256 / counts.mean(), 255) > FALSE_ALARM


def assert_transcript_looks_random(sent):
    for messages in sent.values():
        for message in messages:
            assert_uniform(message)
        for encoding in (np.float64, np.float32):
            assert b"".join(messages).count(encoding(PLANTED).tobytes()) <= 2 * (encoding is np.float32)


def assert_same_sizes(first, second):
    for link in first:
        assert list(map(len, first[link])) == list(map(len, second[link]))
