"""Partners at another sampling rate, and with trailing gaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fedtsc_client import DataError, FedWeaselClassifier
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import LocalFederation
from fedtsc_node.jobs.agreement import declare
from fedtsc_node.jobs.resampling import declare_at_offered_rate, resampled
from fedtsc_node.store.folder import NodeFolder


def sine(hertz, rate, seconds=1):
    return np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate)[None, None]


@pytest.mark.parametrize(("rate", "wanted"), [(250, 100), (100, 256)])
def test_a_wave_and_its_level_survive(rate, wanted):
    found = resampled(1e6 + sine(5, rate), wanted / rate, wanted)
    assert_allclose(found[..., 20:-20], 1e6 + sine(5, wanted)[..., 20:-20], rtol=0, atol=0.01)


def test_what_the_new_rate_cannot_hold_is_filtered_out():
    assert np.abs(resampled(sine(90, 400), 1 / 4)[..., 10:-10]).max() < 0.01


def test_gaps_stay_in_their_place():
    series = sine(2, 40)
    series[..., 9:20] = series[..., 35:] = np.nan
    assert np.flatnonzero(np.isnan(resampled(series, 1 / 2))).tolist() == [5, 6, 7, 8, 9, 18, 19]


def declared(lengths, rate=None):
    return declare("north", LabelledSeries.check([np.ones(n) for n in lengths], None, "north", rate=rate))


def test_a_few_trailing_gaps_do_not_make_lengths_unequal():
    for lengths in ([50, 50, 49], [50] * 9 + [5], [50] * 6 + [47] * 4):
        assert declared(lengths) == declared([50] * len(lengths))
    for lengths in ([50, 49, 48], [50] * 6 + [30] * 4):
        assert (declared(lengths).ragged, declared(lengths).length) == (True, 56)


@pytest.mark.parametrize("rate", [37, 91, 333])
def test_no_offered_rate_shows_the_longest_series(rate):
    schemas = declared([5, 321], 100), declared([384, 100], 100)
    for schema in schemas:
        declare_at_offered_rate(schema, pb.Offer(members=[{"name": "P0"}], rate=rate, length=40))
    assert schemas[0] == schemas[1]
    assert schemas[0].length == np.ceil(3.84 * rate)


def tones(count, seed, rate, seconds=1):
    """3 Hz or 6 Hz, which a doubled rate would confuse."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 2
    phases = 6 * np.pi * (1 + y[:, None]) * np.arange(rate * seconds) / rate + rng.uniform(0, 7, (count, 1))
    return np.sin(phases) + rng.normal(0, 0.05, phases.shape), y


def test_a_partner_is_resampled_or_refused_by_name():
    X, y = tones(12, 1, 80)
    X[0, -1] = np.nan
    with LocalFederation({"north": (X, y)}, rates={"north": 80}, release="model") as federation:
        model = FedWeaselClassifier(federation, n_windows=4, n_steps=8, random_state=0)
        model.fit(*tones(6, 0, 40), rate=40)
        assert (model.rate_, model.n_timepoints_, model.report_.series) == (40, 40, {"P0": 6, "north": 12})
        assert model.score(*tones(20, 9, 40)) == 1
        entries = NodeFolder(federation.folder.parent / "north").audit.entries()
        assert [entry["notice"] for entry in entries if entry["event"] == "notice"] == [
            "north's series were resampled from 80 Hz to P0's 40 Hz for this job"
        ]
        with pytest.raises(
            DataError, match=r"north samples at 80 Hz and P0 at 40 Hz.*a window of 160 samples"
        ):
            model.fit(*tones(6, 0, 40, seconds=2), rate=40)
        with pytest.raises(DataError, match="north has series of length 80, but P0 of 40"):
            model.fit(*tones(6, 0, 40))
