"""`fedtsc data risk`: real jobs on an owner's own machine, with the owner's series in every role."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from fedtsc_client.data.groups import dealt_by_group
from fedtsc_client.data.series import Input, LabelledSeries, completed, padded
from fedtsc_client.errors import DataError
from fedtsc_client.estimators.ensemble import FedEnsembleClassifier
from fedtsc_client.methods.catalogue import FAMILIES
from fedtsc_client.methods.release import UNLABELLED_COST, Release
from fedtsc_client.models.heads.linear import for_every_class
from fedtsc_node.local.federation import LocalFederation
from fedtsc_node.policy.limits import DEFAULT_JOBS, MOST_LABELS
from fedtsc_node.policy.terms import Terms
from fedtsc_node.protocols.linear.least_squares import most_steps
from fedtsc_node.risk.membership import FALSE_POSITIVES, Power, by_weights, power
from fedtsc_node.risk.probing import Prober, Probes, features_of
from fedtsc_node.risk.roles import Roles
from fedtsc_node.risk.shadows import Shadows

_FEWEST_SERIES = 25
_FEWEST_GROUPS = 10
_MOST_SERIES = 1000
_MOST_PROBES = MOST_LABELS // UNLABELLED_COST
# The security page's bound for one job.
_TOLERABLE = Power(found=0.1, auc=0.65)


class Risk(NamedTuple):
    members: int
    labels: int
    of_model: Power
    of_one_job: Power
    of_all_jobs: Power
    with_false_labels: Power


def found_in_weights(model: Any, roles: Roles) -> Power:
    """For a released linear model that was trained on the roles' codes."""
    rows = features_of(model.features_, _as_trained_on(model, roles))
    weights = np.zeros((rows.shape[1], roles.codes.max() + 1))
    weights[:, model.head_classes_] = for_every_class(model.head_.weights)
    return power(by_weights(rows, roles.codes, roles.known, weights), roles.is_member)


def probes_for(model: Any, roles: Roles, rng: np.random.Generator) -> Probes:
    """A job with the same series and `random_state` has the same features as this model's had."""
    families = model.joint_features_
    series = _as_trained_on(model, roles)
    steps = most_steps(any(FAMILIES[part.family].shared for part in families))
    shadows = Shadows(features_of(families, series), roles.codes, roles.known, rng, steps)
    return Probes(shadows, families, series, rng)


def _as_trained_on(model: Any, roles: Roles) -> np.ndarray:
    return completed(padded(roles.series, model.n_timepoints_), model.features_[0].centres)


def rows_by_role(data: LabelledSeries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A fifth of the groups are the initiator's, two fifths its partner's, and the rest nobody's."""
    data.check_kind(Input.LABELLED, "the data set")
    if len(data.values) < _FEWEST_SERIES or len(data.classes) < 2:
        raise DataError(f"the risk cannot be measured on under {_FEWEST_SERIES} series, or on one class")
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(data.values))[:_MOST_SERIES]
    rows = rows[np.argsort(data.codes[rows], kind="stable")]
    if data.groups is not None and (count := len(np.unique(data.groups[rows]))) < _FEWEST_GROUPS:
        raise DataError(
            f"the risk cannot be measured on under {_FEWEST_GROUPS} groups, and the {len(rows):,} series "
            f"drawn for it form {count}"
        )
    turns = dealt_by_group(rows, data.groups, 5)
    return rows[turns == 0], rows[turns % 2 == 1], rows[(turns == 2) | (turns == 4)]


def rehearse(data: LabelledSeries, terms: Terms) -> Risk:
    own, members, outsiders = rows_by_role(data)
    roles = Roles.of(*((data.values[some], data.codes[some]) for some in (own, members, outsiders)))

    # As many questions for each member as the terms allow for each series of the whole set.
    cap = terms.label_cap(len(data.values))
    labels = max(1, round(cap / UNLABELLED_COST * len(members) / len(data.values)))
    estimator = FedEnsembleClassifier(random_state=0)
    # All the later jobs' questions are put in one.
    counts = [labels, min((DEFAULT_JOBS - 1) * labels, _MOST_PROBES)]
    one_job, all_jobs = found_by_probing(estimator, roles, counts)
    (cheating,) = found_by_probing(estimator, roles.with_false_labels(), [min(sum(counts), _MOST_PROBES)])
    return Risk(len(members), cap, found_in_model(estimator, roles), one_job, all_jobs, cheating)


def found_in_model(estimator: Any, roles: Roles) -> Power:
    """The estimator must have a linear head."""
    return found_in_weights(_fit(estimator, roles, None, release=Release.MODEL), roles)


def found_by_probing(estimator: Any, roles: Roles, counts: Sequence[int]) -> list[Power]:
    """After each of some jobs that ask about so many chosen series. The estimator needs a `random_state`."""
    probes = probes_for(_fit(estimator, roles, None, labels=1), roles, np.random.default_rng(0))
    prober, powers = Prober(probes), []
    for count in counts:
        model = _fit(estimator, roles, probes.series[prober.ask(count)], labels=UNLABELLED_COST * count)
        prober.hear(model.transduction_.astype(int))
        powers.append(power(prober.posterior().membership(), roles.is_member))
    return powers


def _fit(estimator: Any, roles: Roles, unlabelled: np.ndarray | None, **terms: Any) -> Any:
    X, y = roles.own
    # Probes have the job's length, which is greater where the partner's lengths vary.
    X = X if unlabelled is None else padded(X, max(X.shape[2], unlabelled.shape[2]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with LocalFederation({"owner": roles.members}, classes=np.unique(roles.codes), **terms) as federation:
            return clone(estimator).set_params(federation=federation).fit(X, y, unlabelled=unlabelled)


def in_plain_words(risk: Risk, terms: Terms) -> Iterator[str]:
    model, one, every = risk.of_model, risk.of_one_job, risk.of_all_jobs
    yield (
        "Suppose that an initiator holds a list of candidate series with their labels, half of them from "
        f"your set, and accepts naming {FALSE_POSITIVES:.0%} of the others wrongly."
    )
    yield (
        f"With --release model it finds {model.found:.0%} of yours. Given one of yours and one other, it "
        f"picks yours {model.auc:.0%} of the time, where guessing gets 50%."
    )
    yield (
        f"With --release labels, and {risk.labels:,} of them a job, it finds {one.found:.0%} after one job "
        f"and {every.found:.0%} after {DEFAULT_JOBS}. Of two series it picks yours {one.auc:.0%} and "
        f"{every.auc:.0%} of the time."
    )
    yield (
        "That assumes that it labels its own series truthfully, which nothing checks. One that falsifies "
        f"them on purpose finds {risk.with_false_labels.found:.0%} after {DEFAULT_JOBS} jobs."
    )
    advice = f"Your term is --release {terms.release}."
    if terms.release == Release.MODEL:
        advice += " Keep it only if it does no harm for the initiator to know whose series you hold."
    elif risk.of_one_job.found > _TOLERABLE.found or risk.of_one_job.auc > _TOLERABLE.auc:
        advice += " That is more than FedTSC aims for. Fewer --labels, or fewer --jobs, give away less."
    yield advice
    yield (
        f"These are estimates from one rehearsal with {risk.members:,} of your series as the members, by the "
        "strongest test that FedTSC knows. With few series they can be off by ten points or more."
    )
