"""The sets and relations that a model can name without defining them.

Each is defined for every architecture, and is empty where it does not occur.
"""

_ACCESS_KINDS = ("r", "w", "rw")
_ARM_DOMAINS = ("SY", "LD", "ST", *(d + k for d in ("ISH", "OSH", "NSH") for k in ("", "LD", "ST")))

# The sets that belong to one family of models. A model whose axioms use them is of that family.
FAMILY_SETS = {
    "X86": {"MFENCE", "SFENCE", "LFENCE", "NT", "FLUSH", "FLUSHOPT"},
    "PPC": {"SYNC", "LWSYNC", "ISYNC", "EIEIO"},
    "AArch64": {"L", "Q", "NoRet", "ISB", *(f"{b}.{d}" for b in ("DMB", "DSB") for d in _ARM_DOMAINS)},
    "RISCV": {
        *("Acq", "Rel", "AcqRel", "Sc", "Fence.tso", "Fence.i"),
        *(f"Fence.{before}.{after}" for before in _ACCESS_KINDS for after in _ACCESS_KINDS),
    },
    "C": {"NA", "RLX", "CON", "ACQ", "REL", "ACQ_REL", "SC"},
}
_KERNEL_SETS = {"LK", "LS", "LKR", "LKW", "UL", "LF", "RL", "RU", "SRCU"}
SETS = frozenset({"M", "R", "W", "F", "B", "IW", "FW", "X", "A", "RMW", "AMO", "CRASH"}).union(
    _KERNEL_SETS, *FAMILY_SETS.values()
)

DEPENDENCIES = ("addr", "data", "ctrl", "pick-addr", "pick-data", "pick-ctrl")
RELATIONS = frozenset({"po", "rf", "id", "loc", "scl", "int", "ext", "rmw", "amo", *DEPENDENCIES})
