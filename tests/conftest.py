"""Random tests are seeded and quick. HYPOTHESIS_PROFILE=thorough runs fresh examples by the thousand."""

import os
from time import process_time

import pytest
from hypothesis import HealthCheck, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def limits_in_processor_time(monkeypatch):
    """So that a busy machine does not leave everything undecided."""
    monkeypatch.setattr("axiomatic.support.clock.monotonic", process_time)
