"""One input, whose search the other cores or a cluster help with."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from axiomatic.batch.jobs import Item, Job, Result
from axiomatic.loading import COMPILED
from axiomatic.support.crews import Hand, Recipe, Workers, helped_by

_GROWTH = 800  # Megabytes. What a worker has learnt of the search is worth keeping.


def is_shared(job: Job, file: Item) -> bool:
    """Whether it is a question whose search can be split, and of which a cluster can make its own copy."""
    return job.command in ("check", "live") and isinstance(file, str) and file.lower().endswith(COMPILED)


def on_cores(job: Job, file: Item, processes: int) -> Result:
    def hire(hand: Hand, _: Recipe) -> Workers:
        from axiomatic.batch.pool import Pool

        return Pool(hand, processes, 0, growth=_GROWTH)

    return _helped(job, file, hire)


def on_cluster(job: Job, file: str, address: str) -> Result:
    from axiomatic.batch.cluster import Cluster, Team

    with closing(Cluster(job, address)) as cluster:
        return _helped(job, file, lambda _, recipe: Team(cluster, file, recipe))


def _helped(job: Job, file: Item, hire: Callable[[Hand, Recipe], Workers]) -> Result:
    """A search that is abandoned in a pause cannot dismiss its own workers."""
    with ExitStack() as hired, helped_by(lambda *given: hired.enter_context(closing(hire(*given)))):
        return job(file)
