"""The cat language."""

import pytest

import axiomatic
from axiomatic.cat import nodes
from axiomatic.cat.facts import facts_of

THREE_WRITERS = """X86 three
{}
 P0         | P1          | P2         ;
 MOV [x],$1 | MOV [x],$2  | MOV [x],$3 ;
 MFENCE     | MOV EAX,[x] |            ;
"""


def count(text, condition="", **options):
    """The executions that a model allows. Both engines must agree."""
    program, model = axiomatic.parse(THREE_WRITERS + condition), axiomatic.parse_model(text, **options)
    table, sat = (axiomatic.run(program, model, engine=engine) for engine in ("table", "sat"))
    assert table == sat
    return table.positive + table.negative


@pytest.mark.parametrize(
    ("text", "executions"),
    [
        ("", 4),
        ('include "cos.cat"', 24),
        ('include "cos-opt.cat"', 12),
        ("with r from {po, rf, 0}", 12),
        ("with r from {po, po | 0, po & int, po; [_]}", 4),
        ("with r from {}", 0),
        ("with w from W \\ IW", 12),
        ("with w from W\nempty [{w}]; rf", 12),
        ("with edge from rf | po\nempty (edge ++ 0) & po", 3),
        ("with order from linearisations(W \\ IW, 0)", 24),
        ("with order from linearisations(M \\ IW, po)", 48),
        ("with order from linearisations(W, loc)", 0),
        ('include "cross.cat"\nwith co from generate_cos(0)', 96),
        ("with r from cross({{po, rf}, {loc, ext, id}})\nempty r & ext", 5),
        ("let to r = map (fun p -> p ++ 0) (W * {r})\nwith s from cross(map to R)\nempty s \\ rf", 4),
        ("let rec all S = match S with {} -> 0 || e ++ T -> ({e} * R) | all T end\nempty rf & all(IW)", 3),
        ("forall w in W do empty ({w} * _) & rf & ext end", 1),
        ("forall r in {rfe, rfi} do empty [IW]; r end", 3),
        ("procedure none(r, S) = empty [S]; r end\ncall none(rf, IW) as fresh", 3),
        ("let (a, b) = (rfe, rfi)\nempty b", 3),
        ("empty try nonsense with rfi", 3),
        ("enum E = 'a || 'b\nlet f t = match t with 'a -> rfi || _ -> rfe end\nempty f 'b", 1),
        ("empty if rfi = 0 then po else 0", 1),
        ("empty if rf subset ext then 0 else po", 3),
        ("~empty rfi", 1),
        ("let r = rfi*\n~empty r \\ id", 1),
        ("empty rfi (* a (* nested *) comment *) // and another\n# and a third", 3),
        ("empty po; rf^-1 \\ (R * IW)", 1),
        ("empty ~W * W & rf^-1 & int", 3),
        ("empty different-values([W]; po; [R])", 1),
        ("let rec S = IW | range([S]; rf)\nempty S & R", 3),
        ("let rec left = R \\ range(seen) and seen = seen | rfi; [left]\nempty left", 1),
    ],
)
def test_constructs(text, executions):
    assert count(f'"test"\n{text}') == executions


def test_without_co_a_final_write_is_chosen_only_where_it_is_observed():
    assert count('"none"', "exists (x=1)") == 12


def test_variants():
    text = '"test"\nif "strict" && not "lax" empty rfi else empty rfe end'
    assert [count(text, variants=v) for v in ([], ["strict"], ["strict", "lax"])] == [1, 3, 1]


def test_flags_label_and_never_reject():
    model = axiomatic.parse_model(
        '"test"\nflag ~empty rfi as own\nflag ~empty F & W as no\nundefined_unless empty rfe'
    )
    outcomes = axiomatic.run(axiomatic.parse(THREE_WRITERS), model)
    assert (outcomes.positive, outcomes.flags) == (4, ["*undef*", "own"])


def test_a_cross_product_spelled_as_an_enumeration_stays_symbolic(tmp_path):
    (tmp_path / "cross.cat").write_text(
        """"local"
        let rec cross sets = match sets with
        || {} -> {0}
        || first ++ rest ->
           let rec each options = match options with
           || {} -> {}
           || r ++ more -> (map (fun s -> r | s) (cross rest)) | each more end
           in each first end
        let generate_cos(base) = cross(map (fun c -> linearisations(c, base)) (classes-loc(W)))"""
    )
    (tmp_path / "m.cat").write_text('"m"\ninclude "cross.cat"\nwith co from generate_cos(co0)')
    model = axiomatic.load_model(tmp_path / "m.cat")
    assert (model.ordered, model.choices) == ({"W"}, ())


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("acyclic po | rf | co | fr\nempty rmw & (fre; coe)", (True, True, True)),
        ("acyclic po-loc | rf | co | fr", (True, False, False)),
        ("acyclic (po-loc \\ R * R) | rf | co | fr", (False, False, False)),
        ("acyclic [X]; po-loc | rf | co | fr", (False, False, False)),
        ("acyclic (po-loc \\ (po; [F]; po)) | rf | co | fr", (False, False, False)),
        ("flag acyclic po | rf | co | fr as sc", (False, False, False)),
    ],
)
def test_only_what_the_model_states_is_assumed(text, facts):
    assert facts_of(axiomatic.parse_model(f'"m"\ninclude "cos.cat"\n{text}')) == facts


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("acyclic po | rff", 14, "rff is not defined; did you mean 'rf'"),
        ("acyclic co | rff", 14, "rff is not defined"),
        ("acyclic po | mfence", 14, "mfence is not defined"),
        ("acyclic W; po", 9, "expected a relation, but this is a set"),
        ("empty W | po", 7, "a set and a relation cannot be combined"),
        ("acyclic po rf", 9, "not a function"),
        ("let x = (po", 12, "unexpected end"),
        ("let x = po (* open", 12, "never closed"),
        ('include "nowhere.cat"', 9, "cannot find nowhere.cat"),
        ("let rec f x = f x let y = f po", 15, "nested more than"),
        (
            "let rec f S = match S with {} -> 0 || e ++ T -> po; f T end let y = f W",
            53,
            "expected a relation",
        ),
        ("let x = " + "(" * 50_000 + "po" + "+)" * 50_000, 2005, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_a_position_and_a_cause(text, column, cause):
    with pytest.raises(axiomatic.SourceError) as caught:
        axiomatic.parse_model(text if column == 1 else f'"title"\n{text}', "m.cat")
    assert cause in caught.value.message
    assert (caught.value.span.file, caught.value.span.column) == ("m.cat", column)


def test_a_file_that_includes_itself_is_refused(tmp_path):
    (tmp_path / "m.cat").write_text('"m"\ninclude "m.cat"')
    with pytest.raises(axiomatic.SourceError, match="includes are nested"):
        axiomatic.load_model(tmp_path / "m.cat")


def test_a_changed_file_is_read_again(tmp_path):
    path = tmp_path / "m.cat"
    for name in ("first", "other"):
        path.write_text(f'"m"\nempty rf as {name}')
        assert [axiom.name for axiom in axiomatic.load_model(path).axioms] == [name]


def test_a_model_is_frozen_and_a_derived_one_remembers_it():
    model = axiomatic.load_model("tso")
    with pytest.raises(AttributeError):
        model.axioms = ()
    weaker = model.without(frozenset({"atomicity"}))
    assert [axiom.name for axiom in weaker.axioms] == ["coherence", "store-order"]
    assert len(model.axioms) == 3
    assert weaker.with_axioms([]).whole is model


def test_nothing_is_local_to_a_thread_unless_it_is_said_to_be():
    with pytest.raises(KeyError):
        nodes.primitive("spawn")
    assert not nodes.node("a-new-operator", nodes.PO).local
    assert nodes.intersection(nodes.PO, nodes.LOC).local
    assert not nodes.intersection(nodes.PO, nodes.RF).local
    assert not nodes.intersection(nodes.PO, nodes.sequence(nodes.LOC, nodes.LOC)).local
