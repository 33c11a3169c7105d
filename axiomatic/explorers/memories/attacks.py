"""Robustness against TSO and PSO as reachability under SC (Bouajjani, Derevenetc and Meyer 2013).

If there is a violation, there is one in which a single thread, the attacker, delays stores. It overtakes the
first of them with a last access and stops. The other threads then try to extend happens-before from that
access to the cell of the delayed store.
"""

from collections.abc import Sequence
from typing import TypeAlias

from axiomatic.explorers.cells import load, store
from axiomatic.explorers.memory import Detector, Option, State, perform, put
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import FENCE, LOCAL, READ, SFENCE, UPDATE, WRITE, Process
from axiomatic.program import flow

# The phases. In the second and third, `goal` is the mask of the first delayed store's cell.
#   (memory, NORMAL, 0, 0, 0)
#   (memory, DELAYING or FENCED, goal, the cells with delayed stores, their newest values)
#   (memory, CLOSING, goal, the cells accessed after the last access in happens-before, those written)
Attack: TypeAlias = tuple[int, int, int, int, int]
NORMAL, DELAYING, FENCED, CLOSING, CLOSED = range(5)  # FENCED: past a store fence, all stores are delayed.

BYSTANDER, ATTACKER, HELPER = range(3)  # A helper's next event follows the attacker's last access.

DELAYED = 1  # The note of a store that waits.


class Attacks(Detector[Attack, int]):
    """Attacks under TSO or, if `partial`, PSO."""

    skips_runs = True

    def __init__(self, system: System, partial: bool = False) -> None:
        super().__init__(system)
        self.partial = partial
        self._overtakers = [self._window(process) for process in system.processes]
        self._delays = [self._future_delays(thread) for thread in range(len(system.processes))]

    def initial(self) -> State[Attack, int]:
        return self.system.start, (0, NORMAL, 0, 0, 0), (BYSTANDER,) * len(self.system.start)

    def access(self, state: State[Attack, int], thread: int) -> Sequence[Option[Attack, int]]:
        nodes, (memory, phase, goal, cells, values), roles = state
        node = nodes[thread]
        if phase == CLOSING:
            return self._close(state, thread)
        if roles[thread] == ATTACKER:
            return self._attack(state, thread)
        value, after = perform(node, memory)
        options = [(value, 0, (after, phase, goal, cells, values), roles)]
        if phase == NORMAL and node.kind == WRITE and self._delays[thread][0] and not node.atomic:
            bit = 1 << node.cell
            attack = (memory, DELAYING, bit, bit, store(0, node.cell, node.value))
            options.append((0, DELAYED, attack, put(roles, thread, ATTACKER)))
        return options

    def _attack(self, state: State[Attack, int], thread: int) -> Sequence[Option[Attack, int]]:
        nodes, attack, roles = state
        memory, phase, goal, delayed, values = attack
        node = nodes[thread]
        kind, bit = node.kind, 1 << node.cell
        if kind == SFENCE:
            return ((0, 0, (memory, FENCED if self.partial else phase, goal, delayed, values), roles),)
        options = []
        if kind == WRITE:
            later = (memory, phase, goal, delayed | bit, store(values, node.cell, node.value))
            options.append((0, DELAYED, later, roles))
        elif kind == READ and delayed & bit:
            options.append((load(values, node.cell), 0, attack, roles))
        if kind != FENCE and not delayed & bit and (kind == READ or (self.partial and phase == DELAYING)):
            value, after = perform(node, memory)
            written = 0 if node.written(value) is None else bit
            options.append((value, 0, (after, phase, goal, delayed, values), roles))
            options.append((value, 0, (after, CLOSING, goal, bit, written), roles))
        return options

    def _close(self, state: State[Attack, int], thread: int) -> Sequence[Option[Attack, int]]:
        nodes, (memory, _, goal, accessed, written), roles = state
        node = nodes[thread]
        value, memory = perform(node, memory)
        if node.kind <= UPDATE:
            bit = 1 << node.cell
            writes = node.written(value) is not None
            if roles[thread] == HELPER or bit & (accessed if writes else written):
                roles = put(roles, thread, HELPER)
                accessed |= bit
                written |= bit if writes else 0
            elif not node.atomic:  # It could have run before the last access. A locked section cannot split.
                return ()
        return ((value, 0, (memory, CLOSED if accessed & goal else CLOSING, goal, accessed, written), roles),)

    def commutes(self, state: State[Attack, int], thread: int) -> bool:
        nodes, (_, phase, goal, _, _), roles = state
        node = nodes[thread]
        if phase == CLOSED:
            return False
        if roles[thread] == ATTACKER and node.kind == WRITE and not self.partial:
            return True
        return (node.kind > UPDATE or not goal >> node.cell & 1) and super().commutes(state, thread)

    def tidy(self, state: State[Attack, int]) -> State[Attack, int] | None:
        """Abandons the attacks that the threads' code rules out."""
        nodes, attack, roles = state
        _, phase, goal, accessed, written = attack
        if phase == NORMAL:
            hopeful = any(delays[node.pc] for delays, node in zip(self._delays, nodes, strict=True))
            return state if hopeful else None
        if phase == CLOSED:
            return state
        attacker = roles.index(ATTACKER)
        node = nodes[attacker]
        reads = writes = 0
        for thread, peer in enumerate(nodes):
            if thread != attacker:
                reads |= peer.reads
                writes |= peer.writes
        if not goal & (reads | writes):
            return None
        if phase != CLOSING:
            conflicts = writes | reads if self.partial else writes
            hopeful = node.kind <= LOCAL and self._overtakers[attacker][node.pc] & conflicts & ~goal != 0
            return state if hopeful else None
        if HELPER not in roles and not (accessed & writes or written & reads):
            return None
        return put(nodes, attacker, node.process.idle), attack, roles

    def is_violated(self, state: State[Attack, int]) -> bool:
        _, (_, phase, _, _, _), _ = state
        return phase == CLOSED

    def _window(self, process: Process) -> list[int]:
        """From each operation, the cells of the accesses that can overtake an earlier store."""

        def transfer(pc: int, later: int) -> int:
            kind = process.kinds[pc]
            if kind == FENCE or (kind == UPDATE and not self.partial):
                return 0
            return later | process.footprints[pc] if kind == READ or self.partial else later

        return flow.solve(process.code, 0, 0, transfer)

    def _future_delays(self, thread: int) -> list[int]:
        """From each operation, whether the thread can reach a store that is worth delaying."""
        process = self.system.processes[thread]
        reads = writes = 0
        for other, peer in enumerate(self.system.processes):
            if other != thread:
                reads |= peer.reads[0]
                writes |= peer.writes[0]

        def transfer(pc: int, later: int) -> int:
            own = process.footprints[pc]
            if process.kinds[pc] != WRITE or not own & (reads | writes):
                return later
            overtakers = self._overtakers[thread][pc + 1] & (writes | reads if self.partial else writes)
            return later | bool(overtakers & ~own if own.bit_count() == 1 and own > 0 else overtakers)

        return flow.solve(process.code, 0, 0, transfer)
