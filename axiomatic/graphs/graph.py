"""A whole program, unrolled: its threads' events, the cells that they may access, and what is observed."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from axiomatic.graphs.events import INITIAL, Access, Event, UnrolledThread
from axiomatic.graphs.possible import FEW_VALUES, PossibleValues
from axiomatic.graphs.terms import THIN_AIR, Symbol, Term, Terms, subterms
from axiomatic.graphs.unroll import TooManyEventsError, Unrolling, unroll
from axiomatic.graphs.values import MAX_VALUES, TooManyValuesError, dataflow
from axiomatic.program.expressions import Address, Expr, Value
from axiomatic.program.ops import Fault
from axiomatic.program.program import NO_CELLS, Program
from axiomatic.program.sizes import MixedSizeError, clashes
from axiomatic.program.variants import FETCH
from axiomatic.support.clock import LimitError, tick, ticking
from axiomatic.support.errors import Span
from axiomatic.support.limits import MAX_EVENTS, MAX_TOTAL_EVENTS

if TYPE_CHECKING:
    from axiomatic.graphs.layout import Layout

NOWHERE = Address("(no location)")  # The one cell behind every invalid computed address.


class PossibleFault(NamedTuple):
    """An error in the program, which happens when `guard` holds."""

    guard: Term
    span: Span
    fault: Fault
    thread: int
    earlier: int  # How many of that thread's `failures` come before it.


class Graph:
    """`runs` are for threads that have been run already, and need no unrolling."""

    def __init__(
        self, program: Program, how: Unrolling | Sequence[Unrolling], runs: Sequence[UnrolledThread] = ()
    ) -> None:
        self.program = program
        self.terms = Terms()
        self.hows = [how] * len(program.threads) if isinstance(how, Unrolling) else how
        self.layout: Layout | None = None  # Of a mixed-size program.
        if program.bytewise and not runs:
            self._split()
        else:
            self._build(list(runs) or unrolled(program, self.hows))
        self._check_accesses()

    def _build(self, runs: list[UnrolledThread]) -> None:
        program, self.runs = self.program, runs
        self.memory: Program | Layout = self.layout or program  # It knows the cells.
        self.straight = all(run.straight for run in self.runs)
        self.computes = any(run.computes for run in self.runs)
        self.finals: dict[Value, Symbol] = {}  # The final value of each observed cell.
        self.observed = {name: self._observe(name) for name in program.observables}
        self.places: dict[Event, list[Value]] = {}  # The cells that each computed address may name.
        self.addresses: dict[Event, list[Value]] = {}  # Its values, valid or not, unless they are too many.
        # For an index with too many values to list: when it names each of those cells.
        self.indexed: dict[Event, dict[Value, Term]] = {}
        self.faults = [
            PossibleFault(
                failure.guard, program.threads[thread].sites[failure.site], failure.fault, thread, n
            )
            for thread, run in enumerate(self.runs)
            for n, failure in enumerate(run.failures)
            if failure.fault
        ]
        self._lay_out()
        if not self.straight and any(run.indirect for run in self.runs):
            self._resolve_addresses()

    def condition(self, expression: Expr) -> Term:
        """The term for a condition over the program's observables."""
        return self.terms.test(self.terms.lift(expression, self.observed.__getitem__))

    def span(self, event: Event) -> Span:
        return self.program.threads[event.thread].sites[event.site]

    @cached_property
    def events(self) -> list[Event]:
        return [event for run in (self.initial, *self.runs) for event in run.events]

    @property
    def done(self) -> Term:
        return self.terms.both(run.done for run in self.runs)

    @property
    def cut(self) -> Term:
        return self.terms.some(run.cut for run in self.runs)

    @property
    def assertion_fails(self) -> Term:
        return self.terms.some(f.guard for run in self.runs for f in run.failures if not f.fault)

    @property
    def faults_occur(self) -> Term:
        return self.terms.some(fault.guard for fault in self.faults)

    def sources(self) -> dict[Event, list[Event]]:
        """The writes that each read may read from, whatever the model."""
        sources: dict[Event, dict[Event, None]] = {e: {} for e in self.events if e.read}
        for events in self.cells.values():
            writes = [event for event in events if "W" in event.tags]
            for read in events:
                if read.read:
                    tick()
                    sources[read] |= {w: None for w in writes if w is not read and not is_half(w, read)}
        return {read: list(writes) for read, writes in sources.items()}

    def circular_tests(self) -> list[Symbol]:
        """The branch conditions that decide a written value, and may themselves depend on that value."""
        if not self.computes:
            return []
        sources = self.sources()
        branches = {test for event in self.events for test in (*event.path[-1:], event.tags.get("W"))}
        tests: dict[Symbol, None] = {}
        for group in (group for group, cyclic in dataflow(sources) if cyclic):
            inside = {read.read for read in group}
            for write in dict.fromkeys(write for read in group for write in sources[read]):
                for symbol in subterms(write.value):
                    test = symbol.operands[0] if symbol.operator == "?:" else symbol
                    if (test is not symbol or test in branches) and not inside.isdisjoint(subterms(test)):
                        tests[test] = None
        return list(tests)

    def _observe(self, name: str) -> Term:
        thread, of, bits, signed, label, _ = self.program.observables[name]
        if thread is None:
            assert isinstance(of, int | Address)
            if self.layout and isinstance(of, Address):
                term = self.layout.final(self.terms, of, self.finals)
            else:
                term = self.finals.setdefault(of, Symbol("final", of))
        elif label:
            return self.runs[thread].at.get(label, 0)
        else:
            registers = self.runs[thread].registers
            term = self.terms.lift(of, lambda register: registers.get(register, 0))
        return term if bits >= 64 else self.terms.apply("signed" if signed else "unsigned", term, bits)

    def _lay_out(self) -> None:
        """For each cell, its accesses thread by thread, and all of them after its initial write."""
        self.accesses: dict[Value, list[tuple[UnrolledThread, list[Event]]]] = {}
        for run in self.runs:
            cells = run.cells
            if self.places:
                cells = {cell: list(events) for cell, events in cells.items()}
                for event in ticking(run.indirect):
                    for cell in self.places[event]:
                        cells[cell] = sorted([*cells.get(cell, ()), event], key=lambda e: e.index)
            for cell, events in cells.items():
                self.accesses.setdefault(cell, []).append((run, events))
        for cell in self.finals:
            self.accesses.setdefault(cell, [])
        self.initial = _initial_writes(tuple((cell, self.memory.initial(cell)) for cell in self.accesses))
        self.cells = {
            cell: [first, *[event for _, events in parts for event in events]]
            for first, (cell, parts) in zip(self.initial.events, self.accesses.items(), strict=True)
        }
        self.__dict__.pop("events", None)

    def _resolve_addresses(self) -> None:
        indirect = [event for run in self.runs for event in run.indirect]
        try:
            addresses = self._settle_places(indirect, FEW_VALUES)
        except TooManyValuesError:
            self.indexed = {}
            addresses = self._settle_places(indirect, MAX_VALUES)
        self.addresses = addresses
        for event in () if self.layout else ticking(indirect):
            assert event.address is not None
            if event in self.indexed:
                name = _array_and_index(event.address)[0].name
                self._fault(event, self.indexed[event][NOWHERE], f"an index that is outside {name}")
            for address in addresses.get(event, ()):
                if self.cell(address) is NOWHERE and address != THIN_AIR:
                    self._fault(
                        event,
                        self.terms.apply("==", event.address, address),
                        self._no_location(address),
                        address,
                    )

    def _settle_places(self, indirect: list[Event], most: int) -> dict[Event, list[Value]]:
        """Addresses decide what can be read, and reads decide addresses, so both grow together."""
        self.places = {event: self._cells_near(event) for event in ticking(indirect)}
        while True:
            self._lay_out()
            possible = PossibleValues(self.sources(), thin_air=False, most=most)
            addresses: dict[Event, list[Value]] = {}
            for event in (event for event in indirect if event not in self.indexed):
                if tests := self._index_tests(event, possible):
                    self.indexed[event] = tests
                elif possible.is_wide(event.address):
                    raise TooManyValuesError
                else:
                    addresses[event] = list(possible.value(event.address))
            needed = {
                event: list(self.indexed.get(event) or dict.fromkeys(map(self.cell, addresses[event])))
                for event in ticking(indirect)
            }
            if all(set(needed[event]) <= set(self.places[event]) for event in ticking(indirect)):
                break
            self.places = {e: list(dict.fromkeys(self.places[e] + needed[e])) for e in ticking(indirect)}
        self.places = needed
        self._lay_out()
        return addresses

    def _index_tests(self, event: Event, possible: PossibleValues) -> dict[Value, Term] | None:
        """When it accesses each cell, if its index has more values than are listed, and its array has not."""
        array, index = _array_and_index(event.address)
        if self.layout or array.name not in self.program.variables or not possible.is_wide(index):
            return None
        cells, apply = self.program.cells(array.name), self.terms.apply
        if len(cells) > possible.most or event.address in self.runs[event.thread].computed_with:
            return None  # A pointer that is used as a value must be listed after all.
        tests: dict[Value, Term] = {cell: apply("==", index, cell.offset - array.offset) for cell in cells}
        is_number = apply("u<=", index, -1)  # A value out of thin air is none, and makes no address.
        return tests | {NOWHERE: apply("&&", is_number, apply("!", self.terms.some(tests.values())))}

    def _cells_near(self, event: Event) -> list[Value]:
        """The variables named in an address. Starting from them admits indices that justify themselves."""
        names = {o.name: None for s in subterms(event.address) for o in s.operands if isinstance(o, Address)}
        return [cell for name in names for cell in self.memory.cells(name)]

    def cell(self, address: Value) -> Value:
        return NOWHERE if self.memory.initial(address) is None else address

    def _no_location(self, address: Value) -> str:
        return "a null pointer" if address == 0 else f"{self.program.spell(address)}, which is no location"

    def _fault(self, event: Event, when: Term, what: str, address: Value = 0) -> None:
        tick()
        guard = self.terms.apply("&&", event.guard, when)
        earlier = sum(failure.position <= event.index for failure in self.runs[event.thread].failures)
        fault = Fault("memory", f"access through {what}")
        if isinstance(address, Address) and self.program.variables.get(address.name) == NO_CELLS:
            fault = Fault(None, f"{FETCH} are not supported: there is an access to {address.name}")
        self.faults.append(PossibleFault(guard, self.span(event), fault, event.thread, earlier))

    def _check_accesses(self) -> None:
        if self.layout:
            for access, address in self._footprints():
                if isinstance(address, Address) and address.name in self.program.variables:
                    what = self.layout.objection(access, address)
                else:
                    what = self._no_location(address)
                if what and address != THIN_AIR:
                    when = self.terms.apply("==", access.first.address or 0, address)
                    self._fault(access.first, when, what, address)
            return
        self._check_sizes()
        for cell, (first, *events) in self.cells.items():
            for event in events if first.site < 0 else ():
                if event not in self.places:
                    self._fault(event, 1, self._no_location(cell), cell)

    def _check_sizes(self) -> None:
        sized = [(cell, e) for cell, events in self.cells.items() for e in events if e.bits]
        sized += [(address, e) for e, addresses in self.addresses.items() for address in addresses]
        clash = clashes(self.program, [(address, e.bits, "W" in e.tags) for address, e in sized])
        if clash is not None:
            raise MixedSizeError(self.span(sized[clash][1]))

    def _footprints(self) -> Iterator[tuple[Access, Value]]:
        for access in (access for run in self.runs for access in run.accesses):
            address = access.first.address
            assert address is not None
            addresses = self.addresses[access.first] if isinstance(address, Symbol) else [address]
            yield from ((access, address) for address in addresses)

    def _split(self) -> None:
        """Cells decide what is read, reads decide addresses, and addresses decide cells."""
        from axiomatic.graphs.layout import Footprint, Layout

        variables, footprints = self.program.variables, set[Footprint]()
        while True:
            layout = self.layout = Layout(self.program, footprints)
            self._build(
                unrolled(
                    self.program, [h._replace(splitting=layout.splitting(n)) for n, h in enumerate(self.hows)]
                )
            )
            found = {
                Footprint(event.thread, event.site, size, address)
                for (event, size, _), address in self._footprints()
                if isinstance(address, Address) and address.name in variables
            }
            if found <= footprints:
                return
            footprints |= found


def unrolled(program: Program, hows: Sequence[Unrolling]) -> list[UnrolledThread]:
    runs, events = [], 0
    for n, thread in enumerate(program.threads):
        try:
            run = unroll(thread.code, thread.registers, n, hows[n])
        except TooManyEventsError as error:
            line = thread.sites[error.args[0]].line
            raise LimitError(
                f"{thread.name} unrolls to more than {MAX_EVENTS:,} events at line {line}"
            ) from None
        if (events := events + len(run.events)) > MAX_TOTAL_EVENTS:
            raise LimitError(
                f"the threads up to {thread.name} unroll to more than {MAX_TOTAL_EVENTS:,} events"
            )
        runs.append(run)
    return runs


def _array_and_index(address: Term | None) -> tuple[Address, Term]:
    """The two parts of a constant pointer plus an offset. Any other address has NOWHERE as its array."""
    if isinstance(address, Symbol) and address.operator == "+" and isinstance(address.operands[1], Address):
        return address.operands[1], address.operands[0]
    return NOWHERE, 0


def is_half(write: Event, read: Event) -> bool:
    """Whether the two are the halves of one update."""
    return read in write.incoming.get("half", ())


@lru_cache(maxsize=1024)
def _initial_writes(cells: tuple[tuple[Value, Value | None], ...]) -> UnrolledThread:
    """A cell that does not exist gets a write too, with a negative site, so that a faulty run goes on."""
    run = UnrolledThread()
    for index, (cell, value) in enumerate(cells):
        event = Event(INITIAL, index, -1 if value is None else 0, {"M": 1, "W": 1, "IW": 1})
        event.address, event.value = cell, value or 0
        run.events.append(event)
    return run
