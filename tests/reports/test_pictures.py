"""What pictures show, that nothing in them collides, and the graph command."""

import json
import re
import sys
from functools import partial
from html import unescape
from itertools import combinations
from xml.etree import ElementTree

import pytest

import axiomatic
from axiomatic.reports.diagrams import diagram
from axiomatic.reports.drawing.layout import lay_out
from helpers.commands import AWKWARD, invoke

DEPENDENCIES = """PPC MP+lwsync+addr-ctrl
{ 0:r2=x; 0:r4=y; 1:r2=y; 1:r5=x; 1:r7=z; }
 P0           | P1            ;
 li r1,1      | lwz r1,0(r2)  ;
 stw r1,0(r2) | xor r3,r1,r1  ;
 lwsync       | lwzx r4,r3,r5 ;
 stw r1,0(r4) | stw r4,0(r7)  ;
exists (1:r1=1 /\\ 1:r4=0)
"""


def drawn(program, model=None, show=()):
    answer = axiomatic.check(program, model)
    breach = answer.conclusion.explanation.weakness or answer.conclusion.explanation.forbidden[0]
    return diagram(breach.execution, show, breach.edges, (), ())


def arrows(picture, bold=(True, False)):
    names = [box.text.partition(":")[0] for box in picture.boxes]
    return {f"{names[a.source]} {a.relation} {names[a.target]}" for a in picture.arrows if a.bold in bold}


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_po_is_reduced_and_the_cycle_is_bold():
    picture = drawn(axiomatic.parse(DEPENDENCIES))
    assert arrows(picture, [True]) == {"a po b", "b po c", "c rf d", "d addr e", "e fr a"}
    assert arrows(picture, [False]) == {"d po e", "e po f", "e data f"}
    assert [(box.column, box.row) for box in picture.boxes] == [(c, r) for c in (0, 1) for r in (0, 1, 2)]


def test_a_shown_order_is_reduced_and_any_other_relation_is_whole():
    shown = arrows(drawn("MP+rel-acq", "rc11", ["hb", "sw"])) - arrows(drawn("MP+rel-acq", "rc11"))
    assert shown == {"a hb b", "b hb c", "c hb d", "b sw c"}


def overlap(a, b):
    apart = a.centre - b.centre
    return abs(apart.real) < (a.width + b.width) / 2 and abs(apart.imag) < (a.height + b.height) / 2


def lock():
    program = axiomatic.load("dekker", defines={"ROUNDS": 3})
    [execution] = axiomatic.executions(program, "tso", limit=1, unroll=1)
    assert len(execution.events) >= 40
    return diagram(execution.internal, (), (), (), ())


@pytest.mark.parametrize(
    "make",
    [
        *(lambda name=name: drawn(name, "ra") for name in ("SB", "MP", "IRIW", "2+2W", "WRC+fences")),
        lambda: drawn(axiomatic.parse(DEPENDENCIES)),
        lock,
    ],
)
def test_nothing_collides(make):
    layout = lay_out(make())
    areas = [*layout.headings, *layout.boxes, *(route.label for route in layout.routes if route.label)]
    assert not any(overlap(a, b) for a, b in combinations(areas, 2))
    for route in layout.routes:
        assert not any(box.grown(-1).contains(p) for p in route.curve.points(2) for box in layout.boxes)


def test_names_stay_text():
    sketch = axiomatic.Sketch(AWKWARD)
    sketch.write(AWKWARD, AWKWARD + "\\", 1)
    picture = axiomatic.draw(sketch.check("sc"))
    assert [text.replace("\xa0", " ") for text in texts(picture.svg)] == [
        AWKWARD,
        f"a: W {AWKWARD}\\=1  (1)",
        f"{AWKWARD}: allowed under sc",
    ]
    assert len(pytest.importorskip("pygraphviz").AGraph(string=picture.dot).nodes()) == 3


@pytest.mark.parametrize(
    ("extension", "start"), [("dot", b"digraph"), ("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_each_format(extension, start, tmp_path):
    if extension in ("png", "pdf"):
        pytest.importorskip("pygraphviz")
    result = invoke("graph", "SB", "-m", "tso", "-o", tmp_path / f"sb.{extension}")
    assert (result.exit_code, result.output) == (0, "")
    assert (tmp_path / f"sb.{extension}").read_bytes().startswith(start)


def test_only_png_and_pdf_need_graphviz(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert invoke("graph", "SB", "-m", "tso", "-o", tmp_path / "sb.svg").exit_code == 0
    assert invoke("check", "SB", "-m", "tso", "--html", tmp_path / "sb.html").exit_code == 0
    refused = invoke("graph", "SB", "-m", "tso", "-o", tmp_path / "sb.png")
    assert refused.exit_code == 2 and 'pip install "pygraphviz' in refused.stderr


def test_svg_and_dot_show_the_same():
    picture = axiomatic.draw(axiomatic.check(axiomatic.parse(DEPENDENCIES)), show=["hb"])
    pygraphviz = pytest.importorskip("pygraphviz")
    painted = pygraphviz.AGraph(string=picture.dot).draw(format="svg", prog="nop2").decode()
    assert sorted(texts(picture.svg)) == sorted(texts(painted))
    classes = partial(re.findall, r'class="(?:node |edge )?((?:event|arrow|key) [^"]*)"')
    assert sorted(classes(picture.svg)) == sorted(classes(unescape(painted)))


def test_all_executions_are_numbered(tmp_path):
    invoke("graph", "SB", "-m", "sc", "--all", "-o", tmp_path / "sb.svg")
    states = {texts(path.read_text())[-1] for path in tmp_path.iterdir()}
    assert states == set(axiomatic.run("SB", "sc").states)
    limited = invoke("graph", "SB", "-m", "sc", "--all", "--limit", 2, "--json")
    assert len(json.loads(limited.stdout)["dot"]) == 2 and "only the first 2" in limited.stderr


def test_a_robustness_violation_is_drawn():
    assert "not robust under tso" in invoke("graph", "SB", "-m", "tso", "--robust").stdout
    nothing = invoke("graph", "MP", "-m", "tso", "--robust")
    assert not nothing.stdout and "nothing to draw" in nothing.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--show", "hb"], "defines no relation hb"),
        (["-o", "sb.gif"], "must end in"),
        (["--all", "--robust"], "exclude"),
    ],
)
def test_bad_options_are_refused(options, message):
    result = invoke("graph", "SB", "-m", "tso", *options)
    assert result.exit_code == 2 and message in result.stderr
