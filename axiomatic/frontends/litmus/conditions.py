"""What a litmus test observes and asks: its locations, filter and final condition."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from axiomatic.frontends.assembly.instructions import InstructionSet, RegisterName
from axiomatic.frontends.assembly.values import balanced
from axiomatic.frontends.litmus.datatypes import INT, Type
from axiomatic.frontends.litmus.state import Key, Types, constant, register_named, type_of
from axiomatic.frontends.litmus.syntax import Ending, Equal, Operand, Phrase, Place, Proposition, parse
from axiomatic.program.expressions import Address, Apply, Expr, apply
from axiomatic.program.program import Observable, Property
from axiomatic.support.clock import tick
from axiomatic.support.limits import MAX_ARRAY
from axiomatic.support.parsing import ParseError

_CONNECTIVES = {"/\\": "&&", "\\/": "||"}
# The operators that herd7 puts in parentheses below each operator.
_LOOSER = {"/\\": ("\\/", "=>"), "\\/": ("=>",), "=>": ("/\\", "\\/")}


class Mention(NamedTuple):
    """A name that only the threads can tell to be real."""

    thread: int | None
    name: str
    at: int
    required: bool  # False under `locations`.


class Conditions(NamedTuple):
    observables: Mapping[str, Observable]
    shown: tuple[str, ...]
    property: Property
    filter: Expr
    mentions: tuple[Mention, ...]


@lru_cache(maxsize=1024)
def conditions(architecture: InstructionSet | None, text: str, types: Types) -> Conditions:
    return _Translator(architecture, dict(types)).ending(parse(text, "ending"))


class _Translator:
    def __init__(self, architecture: InstructionSet | None, types: dict[Key, Type]) -> None:
        self.architecture, self.types = architecture, types
        self.observables: dict[str, Observable] = {}
        self.order: dict[str, tuple[int, int, int, str, int]] = {}  # herd7's, in a state line.
        self.mentions: dict[Key, Mention] = {}
        self.required = self.claims_all = False
        self.whole: set[str] = set()
        self.single: dict[str, None] = {}  # The elements that are named by themselves.
        self.phrases: dict[Equal, tuple[Expr, str]] = {}
        self.start = 0  # Of the phrase that is being translated.

    def ending(self, ending: Ending) -> Conditions:
        for words, place, _ in ending.locations:
            if words:
                key = self.key(place)[0]
                declared = type_of(self.architecture, words, place)
                self.types[key] = declared._replace(length=self.types.get(key, INT).length)
            for cell in self.cells(place):
                self.observe(cell)
        self.required, self.claims_all = True, bool(self.architecture) and ending.quantifier == "forall"
        condition, text = self.proposition(ending.condition)
        for label in (label for label in self.single if self.observables[label].whole):
            # herd7 shows it twice: within its array, and by itself.
            within = label.replace("[", "{").replace("]", "}")
            self.observables[within], self.order[within] = self.observables[label], self.order[label]
            self.observables[label] = self.observables[label]._replace(whole=False)
            self.order[label] = (2, *self.order[label][1:])
        shown = tuple(sorted(self.order, key=self.order.__getitem__))
        keep = 1 if ending.filter is None else self.proposition(ending.filter)[0]
        claim = Property(ending.quantifier, condition, text)
        return Conditions(self.observables, shown, claim, keep, tuple(self.mentions.values()))

    def proposition(self, node: Proposition, above: str = "") -> tuple[Expr, str]:
        if isinstance(node, Phrase):
            return self.phrases.get(node.equal) or self.phrase(*node)
        if isinstance(node, Equal):
            return self.equality(node.place, node.value)
        if not node.parts:
            return int(node.operator == "true"), node.operator
        values, texts = zip(*[self.proposition(part, node.operator) for part in node.parts], strict=True)
        if node.operator == "not":
            return apply("!", values[0]), f"not ({texts[0]})"
        if node.operator == "=>":
            value = apply("||", apply("!", values[0]), values[1])
        else:
            value = balanced(_CONNECTIVES[node.operator], values)
        text = f" {node.operator} ".join(texts)
        return value, f"({text})" if node.operator in _LOOSER.get(above, ()) else text

    def phrase(self, equal: Equal, at: int) -> tuple[Expr, str]:
        self.start = at
        try:
            self.phrases[equal] = self.equality(*equal)
        except ParseError as error:
            raise ParseError(at + error.offset, error.message) from None
        self.start = 0
        return self.phrases[equal]

    def equality(self, place: Place, value: Operand | list[Operand]) -> tuple[Expr, str]:
        cells = self.cells(place)
        values = value if isinstance(value, list) else [value]
        if len(cells) != len(values):
            raise ParseError(place.at, f"{place.name} holds {len(cells)} values, not {len(values)}")
        if not isinstance(value, list):
            test, key, text = self.comparison(cells[0], value)
            return test, f"{key}={text}"
        tests, _, texts = zip(*map(self.comparison, cells, values), strict=True)
        return balanced("&&", tests), f"{place.name}={{{','.join(texts)}}}"

    def comparison(self, place: Place, value: Operand) -> tuple[Expr, str, str]:
        """The test, and the text of its two sides."""
        # herd7's own tests say that a location which no thread names is still 0.
        untouched = self.claims_all and value == 0 and place.kind != "register"
        key, declared = self.observe(place, excused=untouched)
        if isinstance(value, int):
            return Apply("==", (key, declared.narrow(value))), key, str(constant(value, declared))
        if value.kind == "label" or (value.kind == "register" and self._is_label(value)):
            address = constant(value, declared)
            assert isinstance(address, Address)
            self.mention((None, address.name), value.at)
            return Apply("==", (key, address)), key, address.name
        if value.kind != "name":
            other, _ = self.observe(value)
            return Apply("==", (key, other)), key, other
        self.mention((None, value.name), value.at)
        text = f"{value.name}{value.element:+}" if value.element else value.name
        return Apply("==", (key, constant(value, declared))), key, text

    def _is_label(self, place: Place) -> bool:
        known = not self.architecture or place.name[0] == "%" or self.architecture.register(place.name)
        return place.thread is not None and not known

    def cells(self, place: Place) -> list[Place]:
        """A whole array stands for its elements."""
        length = self.types.get((place.thread, place.name), INT).length
        if length is None or place.element is not None:
            if length and place.element is not None:
                self.single[f"{place.name}[{place.element}]"] = None
            return [place]
        if length > MAX_ARRAY:
            raise ParseError(place.at, f"name single elements of an array longer than {MAX_ARRAY:,}")
        tick()
        self.whole.add(place.name)
        return [place._replace(element=index) for index in range(length)]

    def key(self, place: Place) -> tuple[Key, int]:
        """What `place` names, and its rank among its thread's registers."""
        if place.kind != "register":
            return (None, place.name), 0
        if place.thread is None:
            raise ParseError(place.at, f"expected a thread before the register, as in 0:{place.name}")
        try:
            register = register_named(self.architecture, place)
        except ParseError:
            if self.required:
                raise
            register = RegisterName(place.name, 1 << 16)
        return (place.thread, register.name), register.rank

    def mention(self, key: Key, at: int, excused: bool = False) -> None:
        required = self.required and not excused
        if key not in self.mentions or (required and not self.mentions[key].required):
            self.mentions[key] = Mention(*key, self.start + at, required)

    def observe(self, place: Place, excused: bool = False) -> tuple[str, Type]:
        key, rank = self.key(place)
        self.mention(key, place.at, excused)
        thread, name = key
        declared = self.types.get(key, INT)
        of: Expr
        if thread is not None:
            label, of, order = f"{thread}:{name}", name, (0, thread, rank, name, 0)
        elif place.element is None:
            label, of, order = f"[{name}]", Address(name), (1, 0, 0, name, 0)
        elif 0 <= place.element < (declared.length or 1):
            stride = declared.bits // 8 if self.architecture else 1
            label, of = f"{name}[{place.element}]", Address(name, place.element * stride)
            order = (1 if name in self.whole else 2, 0, 0, name, place.element)
        else:
            raise ParseError(place.at, f"{name} has no element {place.element}")
        whole = thread is None and name in self.whole
        self.observables[label] = Observable(thread, of, declared.bits, declared.signed, whole=whole)
        self.order[label] = order
        return label, declared
