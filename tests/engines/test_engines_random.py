"""The engines against each other, plain interleaving and the explorers, on intricate random programs."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from random import Random

import axiomatic
from axiomatic.engines.sat import bounds
from axiomatic.engines.table.search import Table
from axiomatic.explorers.queries.reachability import search_forward
from axiomatic.explorers.results import FaultError, Proved, Reachable
from axiomatic.graphs import graph
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.loading import model_named
from axiomatic.program.expressions import Value, evaluate
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import UnsupportedError
from axiomatic.targets.compile import compile_for
from helpers import generator
from helpers.reference import MODELS
from helpers.sampling import random_cases
from helpers.sequential import Behaviour, interleavings, observe
from helpers.straight_programs import MODELS as OPERATIONAL

_MOST_CANDIDATES, _MOST_LISTED, _MOST_MOMENTS = 200_000, 40, 3000
_FOUND = ("reachable", "undefined")
_OWN_MODELS = {
    # Its last check always holds, and lets it take every language, order and fence.
    "coherence": """include "cos.cat" acyclic po-loc | rf | co | fr  empty rmw & (fre; coe)
        empty IW & (F | ACQ | REL | ACQ_REL | SC | MFENCE | SYNC | L | Acq)""",
    "one-order": """include "cos.cat" empty rmw & (fre; coe)
        with order from linearisations(W, (po | rf | co | fr)+ | IW * (W \\ IW))
        acyclic order | po | rf | fr""",
}


@cache
def model_for(name: str) -> axiomatic.Model:
    return axiomatic.parse_model(_OWN_MODELS[name]) if name in _OWN_MODELS else model_named(name)


class Case:
    """A program, and the names that its conditions may mention."""

    def __init__(self, random: Random, assembly: bool) -> None:
        self.random, self.assembly, self.unroll = random, assembly, random.choice((0, 1, 1, 2))
        if assembly:
            self.text, self.labels = generator.riscv_program(random), []
            self.names = ["[x]", "[y]", *(f"{n}:x{r}" for n in range(2) for r in (5, 6))]
        else:
            self.text, threads = generator.ax_program(random)
            self.names = ["x", "y", "v[0]", "v[1]", *(f"{t}.{r}" for t in threads for r in "ab")]
            self.labels = [f"{t}@here" for t in threads]
        self.program = self.asking("exists", self.condition(dict.fromkeys(self.names, 0)))

    def asking(self, quantifier: str, condition: str) -> axiomatic.Program:
        self.question = f"{quantifier} ({condition})" + ";" * (not self.assembly)
        return axiomatic.parse(self.text + self.question, "a.litmus" if self.assembly else "a.ax")

    def condition(self, state: Mapping[str, Value]) -> str:
        equal, both = ("=", " /\\ ") if self.assembly else (" == ", " && ")
        return both.join(n if "@" in n and value else f"{n}{equal}{value}" for n, value in state.items())

    def near(self, quantifier: str, states: Iterable[Mapping[str, Value]]) -> axiomatic.Program:
        """Asks for part of one of the states, or of a mixture of two, which is often just out of reach."""
        numeric = [state for state in states if all(isinstance(value, int) for value in state.values())]
        random, states = self.random, numeric or [dict.fromkeys(self.names, 0)]
        pair = random.choices(states, k=random.choice((1, 2, 2)))
        names = random.sample(list(pair[0]), random.randint(len(pair[0]) // 2, len(pair[0])))
        if not self.assembly and random.random() < 0.2:  # These treat equal threads alike.
            counting = quantifier == "never" and random.random() < 0.5
            names = [] if counting else ["x", "y"]
        condition = self.condition({name: random.choice(pair).get(name, 1) for name in names})
        if quantifier == "forall":
            condition = f"{'~' if self.assembly else '!'}({condition})"
        return self.asking(quantifier, condition or f"P@here > {random.randrange(2)}")

    def moments(self, behaviour: Behaviour) -> list[dict[str, Value]]:
        watching = self.asking("never", " && ".join(self.names + self.labels))
        sample = self.random.choices(behaviour.moments, k=5) + behaviour.moments[-5:]
        names = [name for name in self.names + self.labels if name in watching.observables]
        return [{name: observe(watching, moment, name) for name in names} for moment in sample]

    def is_small(self, model: str) -> bool:
        with suppress(LimitError):
            compiled = model_for(model)
            graph = Graph(compile_for(self.program, compiled), Unrolling(self.unroll))
            return len(graph.events) < 40 and bool(Table(graph, compiled, _MOST_CANDIDATES))
        return False

    def run(self, model: str, engine: str, count: bool = True) -> axiomatic.Outcomes | None:
        with suppress(axiomatic.ProgramError):
            return axiomatic.run(
                self.program, model_for(model), engine=engine, unroll=self.unroll, count=count
            )
        return None

    def verdict(self, program: axiomatic.Program, model: str, engine: str) -> str:
        return axiomatic.check(
            program, model_for(model), engine=engine, unroll=self.unroll, explain=False
        ).verdict

    def __str__(self) -> str:
        return f"--unroll {self.unroll}\n{self.text}{self.question}"


def small_case(random: Random, monkeypatch, models: list[str]) -> tuple[Case, str]:
    assembly = random.random() < 0.2
    model = random.choice([m for m in models if not assembly or m in ("sc", "riscv", *_OWN_MODELS)])
    monkeypatch.undo()
    if random.random() < 0.5:  # Words stand in for all but the smallest sets of values.
        monkeypatch.setattr(bounds, "FEW_VALUES", few := random.choice((2, 3, 5)))
        monkeypatch.setattr(graph, "FEW_VALUES", few)
    while not (case := Case(random, assembly)).is_small(model):
        pass
    return case, model


def states_of(outcomes: axiomatic.Outcomes | None) -> list[dict[str, Value]]:
    return (
        [dict(zip(outcomes.program.shown, row, strict=True)) for row in outcomes.values] if outcomes else []
    )


def is_target(program: axiomatic.Program, state: Mapping[str, Value]) -> bool:
    [claim] = program.properties
    return bool(evaluate(claim.condition, state)) != (claim.quantifier == "forall")


def interleaved_verdicts(program: axiomatic.Program, behaviour: Behaviour) -> set[str]:
    """What `check` may say. Within its bound it may meet any one of several targets."""
    moments = behaviour.moments if program.properties[0].quantifier == "never" else behaviour.finals
    met = any(is_target(program, {n: observe(program, m, n) for n in program.observables}) for m in moments)
    found = {"reachable" if failure == "assertion" else "undefined" for failure in behaviour.failures}
    found |= {"reachable"} if met else set()
    return {
        "bounded",
        *(found or ["unreachable"]),
        *([] if behaviour.complete else ["reachable", "undefined"]),
    }


def explored_verdicts(program: axiomatic.Program, model: str) -> set[str]:
    """What `check` may say, given a short forward search."""
    anything = {"bounded", "reachable", "unreachable", "undefined"}
    try:
        search = search_forward(compile_for(program, model_named(model)), model)
        for _ in range(20):
            next(search)
    except (FaultError, UnsupportedError, LimitError) as error:
        return anything - {"unreachable"} if isinstance(error, FaultError) else anything
    except StopIteration as stop:
        if isinstance(stop.value, Proved):
            return {"bounded", "unreachable"}
        return anything - {"unreachable"} if isinstance(stop.value, Reachable) else anything
    return anything


@random_cases(40, decided=0.5)
def test_sc_is_plain_interleaving(random, monkeypatch):
    case, model = small_case(random, monkeypatch, ["sc", "sc", "sc", "one-order"])
    behaviour, outcomes = interleavings(case.program, _MOST_MOMENTS), case.run(model, "table")
    finals = [{n: observe(case.program, moment, n) for n in case.names} for moment in behaviour.finals]
    if outcomes and behaviour.complete:
        assert all(state in finals for state in states_of(outcomes)), case
        assert outcomes.loop or all(state in states_of(outcomes) for state in finals), case
    questions = [("exists", finals), ("forall", finals)]
    questions += [] if case.assembly else [("never", case.moments(behaviour))] * 2
    verdicts = set()
    for quantifier, states in questions:
        program = case.near(quantifier, states)
        verdicts.add(verdict := case.verdict(program, model, "sat"))
        assert verdict in interleaved_verdicts(program, behaviour), case
    return behaviour.complete and verdicts != {"bounded"}


@random_cases(40, decided=0.5)
def test_the_engines_and_the_explorers_agree(random, monkeypatch):
    random.random()  # Other programs than in the test above.
    case, model = small_case(random, monkeypatch, [*MODELS, "speculative", *_OWN_MODELS])
    table = case.run(model, "table")
    if table is None or table.positive + table.negative <= _MOST_LISTED:
        assert case.run(model, "sat") == table, case
    if table and len(table.values) <= _MOST_LISTED:
        assert case.run(model, "sat", count=False) == table._replace(positive=None, negative=None), case
    allowed = states_of(table)
    common = states_of(case.run("sc", "auto", count=False))
    weak = [state for state in allowed if state not in common]
    questions = [("exists", weak or allowed), ("exists", allowed), ("forall", allowed)]
    if model in OPERATIONAL and not case.assembly:
        moments = case.moments(interleavings(case.program, _MOST_MOMENTS // 10))
        questions.append(("never", moments))
    for quantifier, states in questions:
        program = case.near(quantifier, states)
        verdict = case.verdict(program, model, "sat")
        if quantifier != "never":  # Threads that may stop anywhere make for large tables.
            # Where both can happen, an engine may meet a fault or a failing assertion first.
            assert verdict == case.verdict(program, model, "table") or (not table and verdict in _FOUND), case
            assert verdict in _FOUND or not any(is_target(program, state) for state in allowed), case
        if model in OPERATIONAL and not case.assembly:
            assert verdict in explored_verdicts(program, model), case
    return verdict != "bounded"
