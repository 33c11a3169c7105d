"""Threads that can be swapped without changing the program or its conditions."""

from collections.abc import Hashable, Sequence

from axiomatic.program.program import Program
from axiomatic.program.symmetry import normal_form


def interchangeable(program: Program, hows: Sequence[Hashable] = ()) -> list[list[int]]:
    """Groups of threads, within which every permutation is a symmetry. They must be unrolled alike too."""
    groups: dict[Hashable, list[list[int]]] = {}
    conditions = [program.filter, *(claim.condition for claim in program.properties)]
    unswapped = [normal_form(condition, program.observables, {}) for condition in conditions]
    for n, thread in enumerate(program.threads):
        alike = groups.setdefault((thread.code.ops, thread.registers, hows[n] if hows else None), [])
        for group in alike:
            swap = {n: group[0], group[0]: n}
            if [normal_form(condition, program.observables, swap) for condition in conditions] == unswapped:
                group.append(n)
                break
        else:
            alike.append([n])
    return [group for alike in groups.values() for group in alike if len(group) > 1]
