"""The claims of docs/architecture.md that no import contract can hold."""

import ast
import re
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from types import ModuleType
from typing import get_args

import axiomatic
from axiomatic.proofs.methods import Kind
from axiomatic.proofs.safety import arguments, robustness
from axiomatic.reports import methods
from axiomatic.targets.architectures import ASSEMBLIES

PACKAGE = Path(axiomatic.__file__).parent


@cache
def strings_in(path):
    """Those of its code, without the docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [value for value in constants if isinstance(value, str)]


def modules_with_text(pattern):
    paths = (path for path in PACKAGE.rglob("*.py") if any(map(re.compile(pattern).search, strings_in(path))))
    return {path.relative_to(PACKAGE).as_posix() for path in paths}


def beyond_front_ends(modules):
    return {module for module in modules if not module.startswith("frontends/")}


def test_only_front_ends_know_mnemonics():
    modules = modules_with_text(r"DMB SY|fence rw,|fence\.tso|(?i:clflush)|atomic_thread_fence|smp_")
    assert modules and not beyond_front_ends(modules)


def test_only_its_record_and_its_front_end_name_an_assembly_language():
    modules = modules_with_text(rf"^({'|'.join(ASSEMBLIES)})$")
    assert beyond_front_ends(modules) == {"targets/architectures.py"}


def test_one_module_and_the_front_end_know_the_kernels_tags():
    modules = modules_with_text(r"^(LK[RW]|UL|LF|RL|RU|'s?rcu-\w+|'sync-s?rcu)$")
    assert beyond_front_ends(modules) == {"graphs/kernel.py"}


def test_one_module_spells_the_memory_orders():
    assert modules_with_text(r"^(memory_order_)?consume$") == {"program/orders.py"}


def test_axioms_come_from_cat_files_and_one_module():
    makers = {
        path.name
        for path in PACKAGE.rglob("*.py")
        if re.search(r"\bAxiom\(", path.read_text(encoding="utf-8"))
    }
    assert makers == {"model.py", "compiler.py", "axioms.py"}


def modules():
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        yield name, list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def test_no_imports_form_a_circle():
    """Those inside functions and those for type checking count too."""
    code = dict(modules())

    def imported(node):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            return [name if name in code else node.module for name in names]
        return []

    graph = {name: {other for node in nodes for other in imported(node)} for name, nodes in code.items()}
    assert "axiomatic.questions.check" in graph["axiomatic.api.questions"]
    TopologicalSorter(graph).prepare()  # It raises CycleError, which names the circle.


def test_only_the_command_line_prints_or_exits():
    effects = {"print", "SystemExit", "sys.stdout", "sys.stderr", "sys.exit"}
    found = {
        name
        for name, nodes in modules()
        if any(isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in effects for node in nodes)
    }
    assert {name.split(".")[1] for name in found} == {"cli"}


def test_one_module_words_the_methods():
    assert modules_with_text(r"state space|attacker reduction|static cycle test") == {"reports/methods.py"}
    assert set(get_args(Kind)) - set(methods._WORDS) == {"named", "limit", "together"}


def test_a_proof_argument_takes_one_file_and_one_row(monkeypatch):
    """Those that the manual shows."""
    manual = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
    module = ModuleType("trivial")
    vars(module).update(vars(robustness))  # For its imports.
    exec(re.search(r"def idle.*?(?=```)", manual, re.DOTALL)[0], vars(module))
    monkeypatch.setitem(sys.modules, "axiomatic.proofs.safety.trivial", module)
    row = eval(re.search(r'`"idle": (.*?)`', manual)[1], vars(arguments))
    monkeypatch.setitem(arguments.ARGUMENTS, "idle", row)

    answer = axiomatic.check(axiomatic.parse("thread A { }", "idle.ax"), "tso", method="idle")
    assert (answer.verdict, answer.method) == ("unreachable", "idle")
    answer = axiomatic.check("SB", "tso", method="idle")
    assert (answer.verdict, answer.method) == ("unknown", "the program does something")


def test_only_the_table_of_machines_tells_the_explorers_models_apart():
    modules = modules_with_text(r"^(sc|tso|pso|ra|wra|speculative|speculative-tso)$")
    assert {module for module in modules if module.startswith("explorers/")} == {"explorers/machines.py"}


def test_operations_are_asked_for_their_parts_by_type():
    sources = (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    assert not any(re.search(r"(get|has)attr\(op\b", source) for source in sources)
