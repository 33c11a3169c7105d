"""How each language writes what a repair inserts."""

from axiomatic.frontends.litmus.reader import instruction_set
from axiomatic.program.orders import ORDER_NAMES


def fence_text(language: str, kind: str, order: str | None, kernel: bool) -> str | None:
    """None if the language cannot say it. C says it by its order, unless it has the `kernel`'s macros."""
    full = order == "SC"
    if language == "ax":
        return "fence()" if full else f"fence({kind})"
    if language == "automata":
        return "mfence" if full else None
    if assembly := instruction_set(language):
        return assembly.repairs.get("FULL" if full else kind)
    if kernel:
        return f"smp_{kind}()"
    return order and f"atomic_thread_fence(memory_order_{ORDER_NAMES[order]})"


def flush_text(language: str, kind: str, operand: str) -> str:
    assembly = None if language == "ax" else instruction_set(language)
    return assembly.repairs[kind].format(operand) if assembly else f"{kind}({operand})"
