"""Random tests that fail if too few of their cases were decided."""

import inspect
from contextlib import suppress
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

# Seeds, because hypothesis's own draws favour programs too simple to tell the models apart.
seeds = st.integers(0, 1 << 32).map(Random)


class _UndecidedError(Exception):
    pass


def give_up():
    raise _UndecidedError


def random_cases(count, decided):
    """Runs a test on `count` values of its argument `random`, or more under the profile `thorough`.

    A case that had no definite answers to compare returns a false value other than None, or calls `give_up`.
    At least the share `decided` of the cases must have had some.
    """

    def decorate(test):
        def run(**arguments):
            outcomes = []

            @settings(max_examples=count * settings.default.max_examples // 100)
            @given(seeds)
            def each(random):
                outcomes.append(False)
                with suppress(_UndecidedError):
                    result = test(random=random, **arguments)
                    outcomes[-1] = result is None or bool(result)

            each()
            assert sum(outcomes) >= decided * len(outcomes), (
                f"{sum(outcomes)} of {len(outcomes)} were decided"
            )

        others = [p for name, p in inspect.signature(test).parameters.items() if name != "random"]
        run.__signature__, run.__name__, run.__doc__ = inspect.Signature(others), test.__name__, test.__doc__
        return run

    return decorate
