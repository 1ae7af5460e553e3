"""The entries that several estimators' docstrings share, so that each lists all of its own parameters."""

from string import Template

_ENTRIES = {
    "federation": """\
federation : Connection
    `connect(folder)` for your node, or a `LocalFederation`.
dataset : str, optional
    The name under which each partner registered its series.
partners : list of str, optional
    The peers to train with: by default all of the node's, and none for an empty list.""",
    "linear_head": """\
n_steps : int, optional
    Steps of the linear head's solver. By default 24.
penalty : float
    Strength of the L2 penalty, relative to the features' largest variance.""",
    "forest": """\
n_estimators, max_depth : int
    The forest's number of trees, and their greatest depth.
n_splits : int, "auto" or "all"
    Random splits searched at each node: "auto" is 32, or 16 past 256 series, and "all" is one for
    every kept feature.
min_samples_leaf : int, optional
    Series that a split needs on each side: by default 3, or 1 if no partner takes part. Partners
    count each of their groups once, and refuse under 3 unless their owners allow it.""",
    "classifier": """\
class_weight : "balanced" or mapping, optional
    Multiplies each class's probability, on P0 at prediction. "balanced" divides by P0's class shares.
time_limit : float, optional
    Seconds for the whole job. It then trains the largest model that fits, up to the sizes asked for.
n_jobs : int, optional
    Workers for prediction, through joblib and its current back end. −1 is every core.""",
    "rounds": """\
n_rounds, local_steps, batch_size : int
    Each party takes `local_steps` Adam steps on its own series between two secure averages.
learning_rate : float
    The first rate. It falls to zero along half a cosine.
proximal : float
    FedProx's μ, which holds a party near the last average. 0 is FedAvg.""",
    "job": """\
progress : bool
    Show a progress bar in terminals and notebooks.
random_state : int, optional
    Fixes the model's random choices. Keys and masks never depend on it.""",
    "classifier_attributes": """\
classes_ : array
    The labels of all parties.
head_classes_ : array
    The same, in the order of the columns of `head_`.
feature_names_ : list of str
    Each feature, in words.
rate_ : float or None
    P0's sampling rate in hertz.
report_ : Report
    The job's release, cost and ledger.
threshold_ : Threshold or None
    What `choose_threshold` chose.
transduction_ : array
    A label for each unlabelled series given to `fit`.
transduced_ : array of bool
    Whether that label is the joint model's. Past the owners' cap it is this model's own.
made_up_ : (series, labels)
    The variations of P0's series that the joint model labelled.
joint_features_ : list
    The families that the joint model was trained on.""",
    "power_demand": """\
>>> from aeon.datasets import load_italy_power_demand
>>> from fedtsc_node import LocalFederation
>>> X, y = load_italy_power_demand(split="train")
>>> X_test, y_test = load_italy_power_demand(split="test")""",
}


def with_shared_entries[T: type](estimator: T) -> T:
    """Puts each `$name` of a class's docstring in full."""
    estimator.__doc__ = Template(estimator.__doc__ or "").substitute(_ENTRIES)
    return estimator
