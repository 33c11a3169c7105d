"""What an assembly front end provides: its registers, and a table row for each mnemonic."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from axiomatic.frontends.assembly.values import extend, zero_extend
from axiomatic.program.expressions import Address, Expr, Register
from axiomatic.program.ops import Assign, Effect, Jump, Load, Op, Store, Tags

HERE = -1  # The site of an instruction's operations, until the assembler places it in a thread.
END = "end of thread"  # A label that every thread has and no test can spell.
ANYWHERE = "any label"  # A jump to this goes to the address in TARGET. So does one to END, if TARGET has one.
TARGET = "$target"
CODE = "label:"  # Begins the name of each address of code.
PLAIN: frozenset[str] = frozenset()

Ops: TypeAlias = Iterable[Op]
Reader: TypeAlias = Callable[[Any], Any]  # Checks an operand's syntax and gives its meaning.


class Form(NamedTuple):
    """One way to write an instruction. `lower` takes what the readers made of the operands.

    Registers and labels that start with $ are the instruction's own, or flags.
    """

    operands: tuple[Reader, ...]
    lower: Callable[..., Ops]


Row: TypeAlias = tuple[Form, ...]  # At most one form for each number of operands.


def form(lower: Callable[..., Ops], *operands: Reader, optional: int = 0) -> Row:
    """A row whose last `optional` operands may be left out. Rows add up with +."""
    return tuple(Form(operands[: len(operands) - dropped], lower) for dropped in range(optional + 1))


def fence(*names: str) -> Row:
    return form(lambda: [Effect(frozenset({"F", *names}), HERE)])


def load(bits: int, signed: bool, tags: Tags, target: Register, address: Expr) -> Ops:
    yield Load(target, address, tags, HERE, bits, reserves="X" in tags)
    if bits < 64:
        yield Assign(target, extend(target, bits, signed))


def store(bits: int, tags: Tags, source: Expr, address: Expr) -> Ops:
    yield Store(address, zero_extend(source, bits), tags, HERE, bits)


NOTHING = form(lambda: ())


def code_address(thread: int, label: str) -> Address:
    """It is named as herd7 prints it."""
    return Address(f'{CODE}"P{thread}:{label}"')


def address_of_label(label: str) -> Address:
    """Until the linker knows the thread."""
    return Address(CODE + label)


NEXT_INSTRUCTION = address_of_label(".+4")


def call(link: Register, label: str) -> Ops:
    return [Assign(link, NEXT_INSTRUCTION), Jump(1, label, HERE)]


def jump_through(address: Expr, link: Register | None = None) -> Ops:
    linking = [Assign(link, NEXT_INSTRUCTION)] if link else []
    return [Assign(TARGET, address), *linking, Jump(1, ANYWHERE, HERE)]


def return_through(address: Expr) -> Ops:
    """It ends the thread unless `address` is that of a label."""
    return [Assign(TARGET, address), Jump(1, END, HERE)]


class RegisterName(NamedTuple):
    name: Register  # As a state line spells it.
    rank: int  # Its place in a state line.


class InstructionSet:
    """It hashes by identity, which makes it a cheap key for caches."""

    def __init__(
        self,
        language: str,
        registers: Mapping[str, RegisterName],
        row: Callable[[str], Row | None],
        refusals: Mapping[str, str],
        repairs: Mapping[str, str],
        syntax: Callable[[str], Ops] | None = None,
    ) -> None:
        """`registers` and `row` take lower case. `refusals` says what kind each pattern of mnemonics is.

        `repairs` spells what a repair may insert: the FULL fence, each lighter kind, and any flush of {}.
        `syntax` reads a whole instruction, in a language that has no mnemonics followed by operands.
        """
        self.language, self.row, self.refusals, self.repairs = language, row, refusals, repairs
        self._registers, self.syntax = registers, syntax

    def register(self, spelling: str) -> RegisterName | None:
        return self._registers.get(spelling.lower())
