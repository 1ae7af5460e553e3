"""What each opening but the last gives away: to P0 about its partners, and to the partners about P0.

python benchmarks/openings.py DATA_FOLDER

This is a plaintext simulation. Each opening is worked out, at the protocol's resolution, for many random
halves of a candidate list. A ridge regression from those to the halves is then applied to the real one.
"""

import sys
from collections import defaultdict

import numpy as np
import suite
from sklearn.linear_model import RidgeCV

from fedtsc_client import FedEnsembleClassifier
from fedtsc_client.methods.floors import Floor
from fedtsc_client.models.features.base import in_blocks
from fedtsc_client.models.features.words import BREAKPOINTS, Spectra, Window
from fedtsc_node import LocalFederation
from fedtsc_node.protocols.intervals.transform import kinds_of
from fedtsc_node.protocols.sites.anchor import own_scales, rounded
from fedtsc_node.protocols.words.alphabets import histograms
from fedtsc_node.risk.membership import power

HALVES = 600


def p0_scales(series, codes, known):
    """As the partners see them, whose own series are the first `known`."""

    def opened(rows):
        own = np.flatnonzero(rows)[known:]
        return rounded(own_scales(series[own], codes[own])).ravel()

    return opened


def feature_spreads(intervals, series, by_length=False):
    """As if one party had all the series. A quarter of the features stand for all, which saves time."""
    kinds = kinds_of(intervals.specs, by_length)[::4]
    statistics = np.ascontiguousarray(in_blocks(intervals.statistics, series)[:, ::4].T, np.float32)

    def opened(rows):
        ordered = np.sort(statistics[:, rows])
        spreads = ordered[:, 3 * ordered.shape[1] // 4] - ordered[:, ordered.shape[1] // 4]
        medians = [np.median(spreads[kinds == kind]) for kind in np.unique(kinds)]
        return np.rint(2 * np.log2(np.maximum(medians, 2.0**-20) / 1.35))

    return opened


def best_by_f(features, codes, share):
    one_hot, features = np.eye(codes.max() + 1, dtype=np.float32)[codes], features.astype(np.float32)

    def opened(rows):
        centred = features[rows] - features[rows].mean(axis=0)
        between = ((one_hot[rows].T @ centred) ** 2 / one_hot[rows].sum(axis=0).clip(1)[:, None]).sum(axis=0)
        scores = between / ((centred**2).sum(axis=0) + len(centred))
        return scores >= np.quantile(scores, 1 - share)

    return opened


def breakpoints(words, series):
    spectra, each, tables = Spectra(series, words.centres, words.spreads), np.arange(len(series)), []
    for fields, coefficients in zip(words.windows.tolist(), words.coefficients, strict=True):
        values = spectra.of(Window(*fields), coefficients)
        positions = ((np.arange(32) + 0.5) * values.shape[2] / 32).astype(int)
        tables.append(histograms(values[..., positions], each, len(series)).cumsum(axis=1))
    below = np.vstack(tables).astype(np.float32)
    levels = np.random.default_rng(0).uniform(0.25, 0.75, (len(below), 1))

    def opened(rows):
        pooled = below @ rows.astype(np.float32)
        return np.abs(pooled[:, : len(BREAKPOINTS)] / pooled[:, -1:] - levels).argmin(axis=1)

    return opened


def kept_words(words, series):
    present = (in_blocks(words.counts, series) > 0).astype(np.float32)
    return lambda rows: rows.astype(np.float32) @ present >= Floor.SUPPORT.default


def log_odds(opened, known, is_member):
    """Of each candidate's being a member, given the real opening."""
    rng, always = np.random.default_rng(0), np.ones(known, bool)
    halves = np.array([rng.permutation(is_member) for _ in range(HALVES)])
    seen = np.array([opened(np.append(always, half)) for half in (*halves, is_member)], float)
    seen = (seen - seen.mean(axis=0)) / (seen.std(axis=0) + 0.1 * seen.std(axis=0).mean() + 1e-12)
    regression = RidgeCV(np.geomspace(1, 1e6, 13)).fit(seen[:-1], halves.astype(float))
    return 4 * (regression.predict(seen[-1:])[0] - halves.mean(axis=0))


def under_labels(families, roles):
    """All that a job opens of the partners' series to P0 besides the labels, if no partner is left out."""
    openings = [feature_spreads(part, roles.series) for part in families if part.family == "intervals"]
    return sum(log_odds(opened, roles.known, roles.is_member) for opened in openings)


def every_opening(families, series, codes):
    words, intervals, shapelets = families
    return {
        "feature spreads": feature_spreads(intervals, series),
        "spreads by length": feature_spreads(intervals, series, by_length=True),
        "kept candidates": best_by_f(in_blocks(shapelets.transform, series), codes, 0.75),
        "kept features": best_by_f(in_blocks(intervals.transform, series), codes, 0.5),
        "breakpoints": breakpoints(words, series),
        "kept words": kept_words(words, series),
    }


def main():
    results = defaultdict(list)
    with LocalFederation({}) as alone:
        for name in suite.MEMBERSHIP_SIZES:
            _, roles = suite.membership_roles(sys.argv[1], name, 1)
            families = (
                FedEnsembleClassifier(alone, n_candidates=1024, random_state=0).fit(*roles.own).features_
            )
            # The partners together know their own series, and hold P0's among as many others.
            candidates = roles.known + np.arange(len(roles.is_member))
            theirs, outsiders = candidates[roles.is_member], candidates[~roles.is_member][: roles.known]
            about_p0 = np.concatenate([theirs, np.arange(roles.known), outsiders])
            views = {
                "to P0": (np.arange(len(roles.codes)), roles.known, roles.is_member),
                "to the partners": (about_p0, len(theirs), np.arange(2 * roles.known) < roles.known),
            }
            for view, (rows, known, is_member) in views.items():
                openings = every_opening(families, roles.series[rows], roles.codes[rows])
                if view == "to the partners":
                    openings["P0's channel scales"] = p0_scales(roles.series[rows], roles.codes[rows], known)
                for what, opened in openings.items():
                    results[what, view].append(power(log_odds(opened, known, is_member), is_member))
    for (what, view), rows in sorted(results.items()):
        print("{:20} {:16} found {:5.1%}, AUC {:.3f}".format(what, view, *np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
