"""Random tests are seeded and quick. HYPOTHESIS_PROFILE=thorough runs fresh examples by the thousand."""

import os
import signal
from itertools import count
from time import process_time

import pytest
from hypothesis import HealthCheck, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# A shell starts a background job with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def limits_in_processor_time(monkeypatch):
    """So that a busy machine does not leave everything undecided."""
    monkeypatch.setattr("axiomatic.support.clock.monotonic", process_time)


@pytest.fixture
def counted_time(monkeypatch):
    """Time passes only as it is looked at, so the same search wins every race on any machine."""
    now = count(step=1e-4).__next__
    for module in (
        "support.clock",
        "support.scheduler",
        "proofs.deepening",
        "proofs.portfolio",
        "questions.explain",
        "questions.fence.judge",
    ):
        monkeypatch.setattr(f"axiomatic.{module}.monotonic", now)
