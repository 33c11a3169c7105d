"""Says that a model judged a compiled program, and not the text as it is written."""

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.targets.compile import compiled_for, has_orders, port_used
from axiomatic.targets.families import mappings_of


def compilation_record(program: Program, model: Model) -> dict[str, str]:
    target = compiled_for(program, model)
    if target is None:
        return {}
    port = port_used(program, model)
    record = {"compiled_for": target} | ({"kernel_mapping": port} if port else {})
    return record | ({"mapping": model.mapping or "all"} if mappings_of(model) else {})


def compilation_lines(program: Program, model: Model) -> list[str]:
    """A .ax program without memory orders is written for whichever model is named, so it needs no remark."""
    target = compiled_for(program, model)
    if target is None or (program.language == "ax" and not any(has_orders(t.code) for t in program.threads)):
        return []
    if port := port_used(program, model):
        return [f"Compiled for {target}, with the kernel's primitives as in Linux's arch/{port}."]
    if not mappings_of(model):
        return [f"Compiled for {target}."]
    how = f"by the mapping {model.mapping}" if model.mapping else "by any mapping; --mapping names one"
    return [f"Compiled for {target}, {how}."]


def compilation_note(program: Program, model: Model) -> str:
    """For standard error, where the output is in herd7's format."""
    return "".join(f"{program.source.file}: {line}\n" for line in compilation_lines(program, model))
