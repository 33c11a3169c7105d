"""Rewrites a program into the events that its model speaks of, or refuses the pair."""

from functools import lru_cache

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.graphs.kernel import LOCK_STEPS, LOCK_TESTS
from axiomatic.program import ops
from axiomatic.program.orders import ATOMIC_ORDERS, ORDER_NAMES
from axiomatic.program.program import Program, Variable
from axiomatic.support.errors import SourceError
from axiomatic.targets import kernel
from axiomatic.targets.architectures import BPF, HOMES, LINUX, LISA, C
from axiomatic.targets.asked import as_asked
from axiomatic.targets.families import architecture_of, is_neutral, needs_no_fences
from axiomatic.targets.lowering import Lowering, RefusalError, Tagged
from axiomatic.targets.schemes import FENCE_CELL, HIDDEN

_PORTABLE = ("C", "ax")
_ORDERED = frozenset({*ATOMIC_ORDERS, *ATOMIC_ORDERS.values()})  # A fence of .ax has the name as its tag.
# These order no access under any model.
_IDLE = frozenset({"RLX", "CON", "Fence.i", "'barrier", "'once", "'ONCE"})


def compile_for(program: Program, *models: Model) -> Program:
    """With several models, the result has the fences and tags of each, so all can judge one execution."""
    for model in models:
        if model.refusal:
            raise SourceError(program.source.span(0), model.refusal)
    language = program.language
    particular = [model for model in models if not is_neutral(model)]
    if particular and not any(_applies(model, language) for model in particular):
        message = f"the model {particular[0].name} does not apply to {language}"
        raise SourceError(program.source.span(0), message)
    if language in _PORTABLE and {BPF.name, C.name} <= {architecture_of(model).name for model in models}:
        message = "BPF's models and C's give the set SC two meanings, so they cannot judge one execution"
        raise SourceError(program.source.span(0), message)
    if language in LISA.native:
        from axiomatic.targets.annotations import annotated

        program = annotated(program, models)
    elif program.placement and any({"scopes", "levels", "regions"} & m.bell.enums.keys() for m in models):
        raise SourceError(program.source.span(0), "a bell file's scopes and regions apply only to LISA tests")
    threads = list(program.threads)
    for n, thread in enumerate(threads):
        try:
            if language == "C" and not any(model.annotations or model.macros for model in models):
                _refuse_primitives(thread.code, models)
            code = as_asked(_compiled(thread.code, language, models), language, models)
            if _refuses_unseen(language, models[0]) and (lost := _unseen(thread.code, language, models[0])):
                raise RefusalError(*lost[0])
        except RefusalError as refusal:
            site, message = refusal.args
            raise SourceError(thread.sites[site], message) from None
        if code is not thread.code:
            threads[n] = thread._replace(code=code)
            program = program._replace(threads=tuple(threads))
    if models[0].unsplit:
        program = program._replace(bytewise=HOMES[language].bytewise)
    if program.recovery:
        program = program._replace(recovery=compile_for(program.recovery, *models))
    if any(architecture_of(model).scheme.fences["FULL"] == (HIDDEN,) for model in models):
        program = program._replace(variables={**program.variables, FENCE_CELL.name: Variable()})
    return program


def compiled_for(program: Program, model: Model) -> str | None:
    """The name of the scheme that compiles the program, or None if the model sees it as it is written."""
    scheme = architecture_of(model).scheme
    if scheme.name == "C" or all(_is_native(t.code, program.language, model) for t in program.threads):
        return None
    return scheme.name


def port_used(program: Program, model: Model) -> str | None:
    """Linux's name for the architecture, if its mapping compiles kernel primitives of the program."""
    found = kernel.ports_of(model) if program.language == "C" else ()
    if not found:
        return None
    used = program.image.uses_kernel if program.image else any(map(kernel.is_primitive, program.ops))
    return found[0].scheme.name if used and found[0].scheme.name else None


def with_warnings(program: Program, model: Model) -> Program:
    """With a warning for the first fence or order of each kind that means nothing to the model."""
    warnings: dict[str, str] = {}
    for thread in () if _refuses_unseen(program.language, model) else program.threads:
        for site, message in _unseen(thread.code, program.language, model):
            warnings.setdefault(message, f"{thread.sites[site]}: warning: {message}")
    if not warnings:
        return program
    return program._replace(warnings=tuple(dict.fromkeys([*program.warnings, *warnings.values()])))


@lru_cache(maxsize=4096)
def has_orders(code: ops.Code) -> bool:
    """Whether an access or a fence has one of C's memory orders."""
    return any(op.tags & _ORDERED for op in code.ops if isinstance(op, Tagged))


def _refuses_unseen(language: str, model: Model) -> bool:
    """Else it warns. herd7 answers for a litmus test, and `with … from` can hide that no fence is needed."""
    return language == "ax" and not (model.choices and is_neutral(model))


def _applies(model: Model, language: str) -> bool:
    architecture = architecture_of(model)
    return language in (*_PORTABLE, *architecture.native, *architecture.hosts)


def _is_native(code: ops.Code, language: str, model: Model) -> bool:
    architecture = architecture_of(model)
    if language == "C" and architecture.name == LINUX.name:
        return not has_orders(code)
    return language in architecture.native


@lru_cache(maxsize=4096)
def _compiled(code: ops.Code, language: str, models: tuple[Model, ...]) -> ops.Code:
    if language == "C" and kernel.ports_of(*models) and kernel.has_primitives(code):
        words = ops.Code(kernel.lock_words(code))
        return kernel.for_hardware(_lowered(words, language, models), models)
    code = kernel.for_linux(code, models) if language == "C" else code
    for model in models:
        _check_tags(code, model)
    return _lowered(code, language, models)


def _lowered(code: ops.Code, language: str, models: tuple[Model, ...]) -> ops.Code:
    foreign = [model for model in models if not _is_native(code, language, model)]
    if not foreign:
        return code
    return Lowering(foreign, keep_tags=len(foreign) < len(models) or language not in _PORTABLE).lower(code)


@lru_cache(maxsize=4096)
def _unseen(code: ops.Code, language: str, model: Model) -> list[tuple[int, str]]:
    """The site of each compiled fence, order or annotation that no axiom can see, and what to say of it."""
    if not _applies(model, language) or needs_no_fences(model):
        return []
    try:
        compiled = _compiled(code, language, (model,))
    except RefusalError:  # For `compile_for` to report, unless a second model gives the code a meaning.
        return []
    architecture = architecture_of(model)
    seen = sets_used(model.whole) | _IDLE | architecture.scheme.implied
    ordering = architecture.ordering | HOMES[language].ordering
    has_choice = architecture.mappings and language not in architecture.native
    hint = "; --mapping names another" if has_choice else ""
    found = []
    for op in compiled.ops:
        if not isinstance(op, ops.WITH_EVENTS):
            continue
        tags = op.tags.union(op.failure_tags, op.write_tags or ()) if isinstance(op, ops.Update) else op.tags
        if "F" in op.tags:
            kinds = {t for t in op.tags - {"F"} if t[0] != "$"}
            what, lost = "fence", kinds if seen.isdisjoint({"F", *kinds}) else set()
        else:
            what, lost = "access's order", {t for t in tags - seen if t in ordering or t[0] == "'"}
        if lost:
            name = ORDER_NAMES.get(min(lost), min(lost))
            found.append((op.site, f"no axiom of {model.name} can see this {what} ({name}){hint}"))
    return found


def _refuse_primitives(code: ops.Code, models: tuple[Model, ...]) -> None:
    """For models that come with no annotations and no macros."""
    if kernel.has_primitives(code) and not kernel.ports_of(*models):
        name = next(model.name for model in models if not kernel.ports_of(model))
        raise RefusalError(
            next(op.site for op in code.ops if isinstance(op, Tagged) and kernel.is_primitive(op)),
            f"this is a Linux kernel primitive, which {name} does not know: use --conf with the kernel's "
            "linux-kernel.cfg, or one of the models sc, tso, aarch64, power and riscv",
        )


def _check_tags(code: ops.Code, model: Model) -> None:
    used = sets_used(model.whole)
    if is_neutral(model) and not model.annotations & used:
        return
    for op in code.ops:
        if not isinstance(op, Tagged):
            continue
        for tag in sorted(op.tags):
            if tag.startswith("'") and tag not in model.annotations:
                raise RefusalError(op.site, f"the model {model.name} does not declare the annotation {tag}")
            if tag in ("NT", *LOCK_STEPS, *LOCK_TESTS) and tag not in used:
                what = "non-temporal stores; ex86 has them" if tag == "NT" else "kernel locks"
                raise RefusalError(op.site, f"the model {model.name} has no {what}")
