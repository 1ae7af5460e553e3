import gc

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from fedtsc_node import LocalFederation
from fedtsc_node.daemon.runtime import tune_process
from fedtsc_node.local import federation as local_federation

from support.forking import local_daemon
from support.parties import Parties

REAL_LAUNCH = local_federation._launch

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=12, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The tests of faults and links mostly wait, so they start first and overlap with the rest."""
    items.sort(key=lambda item: item.path.name not in ("test_faults.py", "test_links.py", "test_docs.py"))


@pytest.fixture(scope="session", autouse=True)
def tuned_like_a_daemon():
    """Parties run on threads here, and need the same settings."""
    tune_process()
    # Hypothesis looks for references among all objects.
    gc.unfreeze()


@pytest.fixture(scope="session", autouse=True)
def forked_daemons(tuned_like_a_daemon):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_federation, "_launch", local_daemon)
        yield


@pytest.fixture
def new_interpreters(monkeypatch):
    """LocalFederation starts its daemons as it does for users."""
    monkeypatch.setattr(local_federation, "_launch", REAL_LAUNCH)


@pytest.fixture(autouse=True)
def seed_for_estimators_without_random_state():
    np.random.seed(0)


@pytest.fixture(scope="module", params=[1, 2, 3], ids=lambda size: f"{size}-parties")
def parties(request):
    """Protocols run the same code among any number. tests/node/mpc holds the engine to five as well."""
    with Parties(request.param) as parties:
        yield parties


@pytest.fixture(scope="module")
def pair():
    with Parties(2) as parties:
        yield parties


@pytest.fixture(scope="session")
def alone():
    """P0's daemon with no partners."""
    with LocalFederation({}) as federation:
        yield federation
