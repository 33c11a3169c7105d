"""A comparison without spaces is parsed once and recalled. With spaces it is parsed where it stands."""

import pytest

import axiomatic

TEST = """X86 equations
{ int v[2]; }
 P0          | P1          ;
 MOV [x],$1  | MOV EAX,[x] ;
 MOV EAX,[y] | MOV [y],$-1 ;
"""


def outcome(ending):
    try:
        program = axiomatic.parse(TEST + ending)
    except axiomatic.SourceError as error:
        return str(error).splitlines()[0]
    return program.properties, program.filter, program.shown, program.warnings


@pytest.mark.parametrize(
    "ending",
    [
        r"exists (0:EAX=-1 /\ x=1 \/ not 0:EAX=-1 /\ (1:EAX=0x1 => x=1))",
        "filter y=-1 forall P1 : EAX=1",
        r"exists 0:EAX=1:EAX /\ x=1 :EAX /\ 0:EAX=01:EAX",
        "exists\n  1:EBX=0",
        r"exists x=1 /\ z=1",
        r"exists x=1 /\ 2:EAX=1",
        r"exists x=1 /\ 0:XYZ=1",
        r"exists x=1 /\ v=1",
        r"exists x=1 /\ NOP=1",
    ],
)
def test_spaces_change_neither_the_meaning_nor_the_place_of_an_error(ending):
    assert outcome(ending) == outcome(" =".join(ending.rsplit("=", 1)))
    if isinstance(read := outcome(ending), tuple):
        assert read == outcome(ending.replace("=", " = ").replace(" = >", "=>"))


@pytest.mark.parametrize("number", ["1z", str(1 << 70)])
def test_a_bad_number_is_pointed_at(number):
    assert outcome(rf"exists y=0 /\  x={number}").startswith("test.litmus:6:18: error")
