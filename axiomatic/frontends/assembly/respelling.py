"""Instructions as herd7 prints them, which is what it hashes. Its uneven spaces count too."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from axiomatic.frontends.assembly.instructions import InstructionSet
from axiomatic.frontends.numerals import integer

_Rule: TypeAlias = tuple[str, str | Callable[[re.Match[str]], str]]  # The arguments of re.sub.

_NUMBER = r"(?<![\w.%])\d\w*"
_IDLE_SPACE = r"(?<![\w.]) | (?![\w.%])"
_MNEMONIC = r"((?i:lock\s+)?[\w.]+)\s*(.*)"
_OPPOSITES = {"EQ": "NE", "CS": "CC", "MI": "PL", "VS": "VC", "HI": "LS", "GE": "LT", "GT": "LE"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_CONDITION = "|".join((*_OPPOSITES, "HS", "LO", "AL"))


def _opposite(name: str) -> str:
    """herd7 has the opposite of GE wrong."""
    return "GT" if name == "GE" else _OPPOSITES.get(name, name)


def _upper(found: re.Match[str]) -> str:
    return found[0].upper()


def _lower(found: re.Match[str]) -> str:
    return found[0].lower()


_CAPITALS: _Rule = (r"(?<![%\w])\w+", _upper)
_HASH_SIGNS: _Rule = (r"(?<=[, ])#?\+?(-?\d)", r"#\1")
_X86_JUMPS: _Rule = (r"(?i)^(jn?)z", r"\1e")

# In order. They take text with decimal numbers, and with no space but after the mnemonic or between words.
_RULES: dict[str, tuple[_Rule, ...]] = {
    "AArch64": (
        _CAPITALS,
        (r"\b(LSL|LSR|ASR|ROR|[SU]XT[BHWX])#", r"\1 #"),
        _HASH_SIGNS,
        (r"\bLR\b", "X30"),
        (r"\bFP\b", "X29"),
        (r"(?<![WX])%", "X%"),
        (rf"^B({_CONDITION}) ", r"B.\1 "),
        (r"(?<=[.,])HS\b", "CS"),
        (r"(?<=[.,])LO\b", "CC"),
        (r",#0\]$", "]"),
        (r"^(?!MOV)(.*),(LSL|LSR|ASR|ROR) #0(\]?)$", r"\1\3"),
        (r"(XT[WX]) #0\]", r"\1]"),
        (r"^((?:LD|ST)\w*P(?:SW)? \w+,\w+,)(\[\w+\]),", r"\1 \2"),
        (r"\],#", "]#"),
        (r"^LDUR [WX](\w+),", r"LDUR X\1, "),
        (r"^(LDA?XP) X", r"\1 W"),
        (r"^([SU]BFM) W(\w+),W", r"\1 X\2,X"),
        (r"^ADR ", "ADDR "),
        (r"^(LSL|LSR|ASR|ROR)V ", r"\1 "),
        (r"^REV64", "REV"),
        (r"^(MOV[ZNK] .*,)(?=LSL)", r"\1,"),
        (r"^NEG(S?) (([WX])\w+),", r"SUB\1 \2,\3ZR,"),
        (r"^CMP (([WX])\w+,\w+,[SU]XT)", r"SUBS \2ZR,\1"),
        (r"^SUBS [WX]ZR,(?!.*XT)", "CMP "),
        (r"^ANDS [WX]ZR,", "TST "),
        (r"^ORN (\w+),[WX]ZR,", r"MVN \1,"),
        (r"^([SU]?)MADD(L? .*),[WX]ZR$", r"\1MUL\2"),
        (r"^([SU]?)MSUB(L? .*),[WX]ZR$", r"\1MNEG\2"),
        (r"^((?:CSETM?|CINC) .*,)(\w\w)$", lambda m: m[1] + _opposite(_opposite(m[2]))),
        (r"^CSINC (\w+,(\w+)),\2,(\w\w)$", lambda m: f"CINC {m[1]},{_opposite(m[3])}"),
        (r"^CINC (\w+),[WX]ZR,", r"CSET \1,"),
        (r"^CSINV (\w+),[WX]ZR,[WX]ZR,(\w\w)$", lambda m: f"CSETM {m[1]},{_opposite(m[2])}"),
    ),
    "ARM": (
        _CAPITALS,
        (r",LSL ?#?", ",lsl #"),
        _HASH_SIGNS,
        (r"\bIP\b", "R12"),
        (r"^(PUSH|POP) .*|^ANDEQ (\w+),\2,\2$", "NOP"),
        (r"^XOR", "EOR"),
        (r"^(D[MS]B) SY$", r"\1"),
        (r"^((?:LDR|STR)(?:EQ|NE|EX)? [%\w]+),([%\w]+)$", r"\1,[\2]"),
        (r"^LDRD R(\d+),\[", lambda m: f"LDRD R{m[1]},R{int(m[1]) + 1},["),
        (r"^(LDRD|ANDEQ|MOV[WT]).*", lambda m: m[0].replace(",", ", ")),
        (r"^(LDM\w* \w+,)", r"\1 "),
        (r"^(MOVW\w*) ", r"\1"),
        (r"^MOVT(\w*) ", r"MOVT \1"),
    ),
    "BPF": (
        (r"(?<=\w) (?=-?\d)", "+"),
        (r"(\(\w+)([-+])(\d+)", r"\1 \2 \3"),
        (r"- 0\b", "+ 0"),
        (r"(?<=[\w)]) ?((?:s>>|<<|>>|[-+*/%&|^=!>])?=|<)\+?", r" \1 "),
        (r"(?<=\d)\*\)", " *)"),
        (r"(= \*|load_acquire\()(\(\w+ \*\))", r"\1\2 "),
        (r"^store_release", r"\g<0> "),
        (r"^lock", "lock "),
        (r"xchg_32", "xchg32"),
        (r"\br10\b", "fp"),
        (r",", ", "),
    ),
    "LISA": (
        (r"^(r|w|rmw|f|b)(?![\w\[]) ?", r"\1[]"),
        (r"^(\w+) ?(\[.*?\])(?=.)", r"\1\2 "),
        (r"^(\w+) \[", r"\1["),
        (r"(?<=[\w}])(?=[({])|(?<=\))(?=.)", " "),
        (r"(?<=\w)(?=-\d+\)?(?: |$))", " "),
        (r"\(ne ", "(neq "),
        (r"(?<={).*?(?=})", lambda m: ",".join(sorted(set(m[0].split(","))))),
    ),
    "PPC": (
        (r"^[\w.]+|(?<![%\w])R\d+\b", _lower),
        (r"^(l[bhw]z|ld|st[bhwd])(u? [%\w]+,-?\d+),([%\w]+)$", r"\1\2(\3)"),
        (r"^ld(x? )", r"lwz\1"),
        (r"^std(x? )", r"stw\1"),
        (r"^subi (.*,)(.*)", lambda m: f"addi {m[1]}{-int(m[2])}"),
        (r"^(cmpl?wi?) cr0,", r"\1 "),
        (r"^hwsync", "sync"),
        (r"^bnl ", "bge "),
        (r"^bng ", "ble "),
        (r"^bl? ", r"\g<0>  "),
        (r"^b(eq|ne|[lg][te]) ", r"\g<0> "),
        (r"^(extsw [^,]*,|rlwi[nm][mi] (?:[^,]*,){3})", r"\1 "),
    ),
    "RISCV": (
        (r"^[\w.]+", _lower),
        (r"^li ([^,]*),", r"ori \1,x0,"),
        (r"^addi (.*),0$", r"mv \1"),
        (r"^fence$", "fence rw,rw"),
        (r"\.aq\.rl", ".aqrl"),
        (r"^(amo.*),0\(", r"\1,("),
        (r"^(?!amo)(.*),\(", r"\1,0("),
    ),
    "X86": (
        _X86_JUMPS,
        (r"(?i)^(lock )?\w+|\be([abcd]x|[sd]i|[sb]p)\b", _upper),
        (r"\((.*)\)", r"[\1]"),
        (r",(-?\d)", r",$\1"),
        (r"\b(MOV)[BWLQT] ", r"\1 "),
        (r"\b(DEC|CMP|INC) ", r"\g<0> "),
        (r"^LOCK ", "LOCK; "),
    ),
    "X86_64": (
        _X86_JUMPS,
        (r"(?i)^(lock )?\w+|%(r\w+|e?[abcd][xlh]|e?[sdb][ip]l?)\b", _lower),
        (r"\[(.*)\]", r"(\1)"),
        (r"(?<=[ ,])0\(", "("),
        (r"(\(%\w+,)", r"\1 "),
        (r"^(nop|endbr64).*", "NOP"),
        (r"^(?!j)(\w+ )(-?\d+,)", r"\1$\2"),
        (r"^retq$", "ret"),
        (r"^lock ", "lock; "),
    ),
}


@lru_cache(maxsize=4096)
def respelled(architecture: InstructionSet, text: str) -> str:
    """`text` is a valid instruction without labels. One that herd7 lacks gets some spelling too."""
    text = re.sub(_NUMBER, lambda found: str(integer(found[0], 0)), " ".join(text.split()))
    if not architecture.syntax and (parts := re.fullmatch(_MNEMONIC, text)):
        text = f"{parts[1]} {re.sub(_IDLE_SPACE, '', parts[2])}".rstrip()
    else:
        text = re.sub(_IDLE_SPACE, "", text)
    if architecture.language == "RISCV":
        text = re.sub(r"(?<=[ ,(])\w+", lambda found: _numbered(architecture, found[0]), text)
    for pattern, replacement in _RULES.get(architecture.language, ()):
        text = re.sub(pattern, replacement, text)
    return text


def _numbered(architecture: InstructionSet, word: str) -> str:
    register = architecture.register(word)
    return register.name if register else word
