"""The search under a model that allows load buffering: once more whenever it has learnt of new promises."""

from axiomatic.engines.enumeration.assumptions import RestartError
from axiomatic.engines.enumeration.exploration.buffering import BufferingBlock
from axiomatic.engines.enumeration.exploration.scheduling import Scheduling
from axiomatic.engines.enumeration.exploration.turns import Steps
from axiomatic.engines.enumeration.findings import Finding, Progress, has_unsure_dependencies
from axiomatic.engines.enumeration.reporting.promises import kept
from axiomatic.engines.enumeration.ways import Position
from axiomatic.support.scheduler import Stream


def rounds(
    block: BufferingBlock, followers: dict[int, int], progress: Progress, proves: bool
) -> Stream[Finding]:
    """`proves`: under this model, a search that has made all its promises is complete."""
    reporter, assumptions = block.reporter, block.rules.assumptions
    while True:
        for finding in _Scheduling(block, followers, progress).findings():
            progress.unsure |= bool(finding and has_unsure_dependencies(finding.run))
            yield from kept(finding) if finding and block.promises else (finding,)
        if not any(block.unexplored()):
            progress.buffering = reporter.misses or (bool(block.promises) and not proves)
            return
        if assumptions.symmetric:  # A promise is for one thread.
            assumptions.symmetric = False
            raise RestartError
        # An execution can come from several sets of promises, so they are not for counting.
        if reporter.aim not in ("safety", "liveness", "robustness") or not block.learn():
            progress.buffering = True
            return
        progress.complete = progress.blocked = 0


class _Scheduling(Scheduling):
    def __init__(self, block: BufferingBlock, followers: dict[int, int], progress: Progress) -> None:
        super().__init__(block, block.reporter, followers, progress)
        self.promising = block.reporter
        self.polling = None  # A void round is not known to be droppable under these models.

    def _settle(self) -> Steps:
        if self.promising.has_promises or self.block.rules.has_sections:
            self.promising.is_settled = True
            if self.block.rules.has_sections:
                self.safety.review()
            for at in list(self.threads.values()):
                if not at.has_ended:
                    self.block.find(Position(at.action, at.last, at.choices))
            self.promising.is_settled = False
        return super()._settle()
