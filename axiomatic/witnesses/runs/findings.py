"""What an enumeration found in a C program, as a witness that the model has accepted."""

import re
from functools import cached_property

from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.findings import Finding, has_unsure_dependencies, overtaken
from axiomatic.program.orders import ORDERS
from axiomatic.program.program import Program
from axiomatic.targets.pieces import split
from axiomatic.witnesses.explanations import Handover, Misuse, Stuck, Unordered
from axiomatic.witnesses.runs.folding import spinning, waits_in_a_call
from axiomatic.witnesses.runs.handovers import Path, closest_path
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.pieces import is_unfinished
from axiomatic.witnesses.runs.projection import Mishap, Projection, projected
from axiomatic.witnesses.runs.sections import reader_of, readers_in
from axiomatic.witnesses.runs.shrinking import Selection, is_lifetime, shrunk

_LOCKING = re.compile(r"(mutex|mtx|spin)_lock$")  # These wait for the thread that wrote the lock last.
_MOST = 150  # Events in the witness of a failure. Nobody reads more.
_SLEEPABLE = "synchronize_srcu_wait"  # In <linux/srcu.h>.
_GRACE_PERIODS = "synchronize_rcu_wait", _SLEEPABLE
_LAST_READS = 3  # A thread that fails has most likely done so for these, even if no other thread sees them.


class Evidence:
    """`exact` is the enumeration's promise that the model allows the run."""

    def __init__(self, program: Program, model: Model, finding: Finding, exact: bool) -> None:
        assert program.image
        self.program, self.model, self.finding, self.exact = program, model, finding, exact
        self.names, self.run = Names(program.image, finding.run), finding.run
        self._stepwise = model  # As the enumeration saw it.
        if any(event.piece for event in finding.run.events):
            self.model, self.exact = split(model) or model, False

    @cached_property
    def witness(self) -> Projection | None:
        """None if the model rejects the run."""
        whole = None if self.exact else self.whole
        if not (self.exact or (whole and (not self.finding.overtakes or self._allowed(surely=False)))):
            return None
        selection = shrunk(self.names, self._focus(), None if self.finding.kind == "complete" else _MOST)
        # A model that asks for edges may reject a part of what it allows.
        shown = projected(self.program, self.model, self.names, selection) or self.whole
        if shown is None:
            raise RuntimeError(f"the enumeration found an execution that {self.model.name} does not allow")
        shown.culprits, shown.mishap = self.finding.events, self._mishap()
        shown.overtakes = self.finding.overtakes
        if whole:
            shown.known_flags = whole.flags
        elif selection.omitted:  # What was left out may have ordered the rest.
            racy = self.finding.kind == "race"
            shown.known_flags = [
                flag for flag, check in self.model.flags if racy and check in self.model.undefined
            ][:1]
        return shown

    @cached_property
    def whole(self) -> Projection | None:
        if self.model.unsplit and is_unfinished(self.run):
            return None
        return self._judged(self.names, self.model, surely=False)

    def is_torn(self) -> bool:
        """Whether only the steps of its accesses are at fault. It may stand for a run without that fault."""
        if not self.model.unsplit or self.witness:
            return False
        return bool(self._allowed(surely=True, model=self._stepwise))

    def is_in_doubt(self) -> bool:
        """Whether the verdict on the run may rest on a dependency that it does not surely have."""
        if not has_unsure_dependencies(self.run):
            return False
        if self.finding.kind != "race":
            return not self.witness and bool(self._allowed(surely=True))
        weakest = None if self.race() else self._allowed(surely=True)
        return bool(weakest and any(map(weakest.evaluator.holds, self.model.undefined)))

    def _allowed(self, surely: bool, model: Model | None = None) -> Projection | None:
        run = overtaken(self.run, self.finding.events[-2:]) if self.finding.overtakes else self.run
        return self._judged(Names(self.names.image, run), model or self.model, surely)

    def _judged(self, names: Names, model: Model, surely: bool) -> Projection | None:
        """A reader may have more to do in its section, so no grace period can count on it to leave."""
        everything = Selection(list(range(len(names.run.events))))
        stopped = () if self.finding.kind == "complete" else readers_in(names.run) - {self.finding.thread}
        return projected(self.program, model, names, everything, surely, stopped)

    def race(self) -> "Evidence | None":
        """The evidence for a race in this run, if the model sees one."""
        model = self.model
        if self.exact and self.finding.kind != "race":
            return None
        judged = self.witness if self.exact else self.whole
        check = next(filter(judged.evaluator.holds, model.undefined), None) if judged else None
        if self.exact:
            if not check:
                raise RuntimeError(f"the enumeration found a race that is none under {model.name}")
            return self
        if not (judged and check):
            return None
        # The model's pair need not be one that the enumeration suspected.
        pairs = judged.indices(judged.evaluator.value(check.relation)) if check.asks_for_an_edge else []
        pair = tuple(sorted(set(pairs[0]))) if pairs else ()
        found = Evidence(self.program, model, Finding("race", self.run, events=pair), exact=False)
        found.whole = judged
        return found

    @cached_property
    def _pair(self) -> tuple[int, int] | None:
        """The two events that should have been ordered, if C's memory orders can say how."""
        if len(self.finding.events) < 2 or self.finding.kind == "cycle":
            return None
        first, second = sorted(self.finding.events[-2:])
        earlier, later = self.run.events[first], self.run.events[second]
        too_late = self.finding.kind == "fault" and is_lifetime(earlier) and not earlier.written
        if too_late or earlier.thread == later.thread or later.tags.isdisjoint(ORDERS.values()):
            return None
        return first, second

    @cached_property
    def _path(self) -> Path | None:
        return closest_path(self.names, *self._pair) if self._pair else None

    def _focus(self) -> set[int]:
        hops = self._path.hops if self._path else ()
        focus = {*self.finding.events, *spinning(self.names), *(n for hop in hops for n in hop)}
        if self.finding.kind in ("assertion", "fault"):
            events, thread = self.run.events, self.finding.thread
            reads = [n for n, event in enumerate(events) if event.thread == thread and "R" in event.tags]
            focus.update(n for n in reads[-_LAST_READS:] if not self.names.routine(events[n]))
        return focus

    def _mishap(self) -> Mishap | None:
        kind, run, thread, _, fault, _ = self.finding
        if kind not in ("assertion", "fault") or thread is None:
            return None
        names, at = self.names, run.threads[thread]
        return Mishap(names.threads[thread], names.stack(at), names.image.sites[names.site(at)], fault)

    def unordered(self) -> Unordered | None:
        witness, path = self.witness, self._path
        if not (witness and self._pair):
            return None
        first, second = map(witness.step, self._pair)
        if path is None:
            return Unordered(first, second, None)
        handovers = [
            Handover(
                witness.step(write),
                witness.step(read),
                write not in path.weak,
                read not in path.weak,
                self.run.events[read].source == write,
            )
            for write, read in path.hops
        ]
        return Unordered(first, second, handovers)

    def misuse(self) -> Misuse | None:
        witness = self.witness
        if not (witness and self.finding.events):
            return None
        return Misuse([witness.step(n) for n in self.finding.events], self.unordered())

    def stuck(self) -> list[Stuck]:
        threads = sorted(enumerate(self.run.threads), key=lambda pair: pair[1].name)
        return [self._stuck(n) for n, thread in threads if thread.state in ("spins", "blocked")]

    def waits_for_nobody(self) -> bool:
        """Whether a thread has chosen to stay in a grace period that no reader holds up."""
        stuck = (n for n, at in enumerate(self.run.threads) if at.state == "spins")
        waiting = (n for n in stuck if self.names.routine(self.run.threads[n]) in _GRACE_PERIODS)
        return not all(map(self._reader, waiting))

    def _reader(self, waiting: int) -> str | None:
        """A thread that holds up this one's grace period."""
        section = None
        if self.names.routine(self.run.threads[waiting]) == _SLEEPABLE:
            section = next(event.section for event in reversed(self.run.events) if event.thread == waiting)
        reader = reader_of(self.run, section.domain if section else None)
        return None if reader is None else self.names.threads[reader]

    def _stuck(self, thread: int) -> Stuck:
        names, at, events = self.names, self.run.threads[thread], self.run.events
        stuck = Stuck(names.threads[thread], names.image.sites[names.site(at)], in_c=True)
        cycle = [n for n in spinning(names) if events[n].thread == thread]
        routine = names.routine(at)
        if routine in _GRACE_PERIODS:
            return stuck._replace(routine=names.called(at, routine), reader=self._reader(thread))
        if not (routine and waits_in_a_call(names, thread)):
            written = {(events[n].address, events[n].written) for n in cycle if "W" in events[n].tags}
            return stuck._replace(busy=len(written) > len(dict(written)))
        stuck = stuck._replace(routine=names.called(at, routine))
        if not (cycle and self.witness):
            return stuck
        last = max(cycle)
        source = events[last].source if _LOCKING.search(routine) else None
        holder = None if source is None else names.threads[events[source].thread]
        return stuck._replace(subject=self.witness.step(last).location, holder=holder)
