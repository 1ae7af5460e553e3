import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from support.parties import Parties

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=12, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread_for_each_party():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def seed_for_estimators_without_random_state():
    np.random.seed(0)


@pytest.fixture(scope="module", params=[1, 2, 3, 5], ids=lambda size: f"{size}-parties")
def parties(request):
    with Parties(request.param) as parties:
        yield parties


@pytest.fixture(scope="module")
def pair():
    with Parties(2) as parties:
        yield parties
