"""The threads, objects, values and places of a C program's run, in the user's terms."""

import re
from collections import Counter
from functools import cached_property

from axiomatic.engines.enumeration.findings import Content, Occurrence, Partial, Run, ThreadRun
from axiomatic.program.expressions import Address, Value, signed
from axiomatic.program.image import (
    FIRST_DYNAMIC,
    ROUTINE,
    Allocation,
    Image,
    address_of_object,
    library_sites,
    object_number,
    routine_in,
)
from axiomatic.witnesses.witness import Frame

_POINTER = 8  # Bytes.
_TAG_BITS = 48  # The bits from here on are the program's to use.
# A member that only the implementation may name, as inside a mutex or a std::atomic, and all that follows it.
_INSIDES = re.compile(r"\._[_A-Z].*")
_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)<[^<>]*>")
_STEP = re.compile(r"[.[]")
_WORD = re.compile(r"\w+")


class Names:
    def __init__(self, image: Image, run: Run) -> None:
        self.image, self.run = image, run

    def stack(self, at: Occurrence | ThreadRun) -> tuple[Frame, ...]:
        image = self.image
        return tuple(Frame(self.function(site), image.sites[site]) for site in self.user_sites(at))

    def function(self, site: int) -> str:
        """Without a template's arguments, which can fill a screen."""
        name, dropped = self.image.function_name(site), 1
        while dropped:
            name, dropped = _ARGUMENTS.subn("", name)
        return "lambda" if name == "operator()" else name

    def user_sites(self, at: Occurrence | ThreadRun) -> list[int]:
        return [site for site in (*at.calls, at.site) if site >= 0 and not self.image.is_library(site)]

    def site(self, at: Occurrence | ThreadRun) -> int:
        """The innermost one in the user's code, if there is any."""
        return (self.user_sites(at) or [at.site])[-1]

    def library_sites(self, at: Occurrence | ThreadRun) -> tuple[int, ...]:
        return library_sites(self.image, (*at.calls, at.site))

    def routine(self, at: Occurrence | ThreadRun) -> str | None:
        return routine_in(self.image, (*at.calls, at.site))

    def called(self, at: Occurrence | ThreadRun, routine: str) -> str:
        """The user may know a routine by another name, such as mtx_lock or std::mutex::lock."""
        outermost = self.function(self.library_sites(at)[0])
        call = self.image.sites[self.site(at)]
        written = _WORD.match(call.text, call.column - 1)
        return (
            written[0]
            if written and ROUTINE.match(written[0])
            else outermost
            if "::" in outermost
            else routine
        )

    @cached_property
    def threads(self) -> list[str]:
        """After their start functions, and numbered in the order of their creation."""
        starts: dict[int, str] = {}
        places: list[tuple[int, Occurrence | ThreadRun]] = [(e.thread, e) for e in self.run.events]
        places += enumerate(self.run.threads)
        for n, at in places:
            if n not in starts and (sites := self.user_sites(at)):
                starts[n] = self.function(sites[0])
        names, seen = {}, Counter[str]()
        for n, thread in sorted(enumerate(self.run.threads), key=lambda pair: pair[1].name):
            start = starts.get(n, "thread")
            seen[start] += bool(thread.name)
            names[n] = f"{start}#{seen[start]}" if thread.name else "main"
        return [names[n] for n in range(len(names))]

    def allocation(self, address: Content | None) -> Allocation | None:
        if not isinstance(address, int):
            return None
        number = object_number(address)
        if number in self.run.allocations or not 0 <= number < FIRST_DYNAMIC:
            return self.run.allocations.get(number)
        return self.image.allocation(number)  # It is only pointed to.

    def owner(self, event: Occurrence) -> int | None:
        """The thread whose control block an event accesses."""
        allocation = self.allocation(event.address)
        if allocation is None or allocation.storage != "control":
            return None
        return self._numbers.get(allocation.thread, -1)

    @cached_property
    def _numbers(self) -> dict[tuple[int, ...], int]:
        return {thread.name: n for n, thread in enumerate(self.run.threads)}

    @cached_property
    def _objects(self) -> dict[int, str]:
        """Those on the heap, and any that share a name, are numbered as the run first meets them."""
        values = (value for e in self.run.events for value in (e.address, e.read, e.written))
        words = (word for value in values if isinstance(value, int) for word in (value, value >> 64))
        met = (self.allocation(word % (1 << _TAG_BITS)) for word in words)
        allocations = {allocation.number: allocation for allocation in met if allocation}
        stems = {number: self._stem(allocation) for number, allocation in allocations.items()}
        totals, seen, names = Counter(stems.values()), Counter[str](), {}
        for number, stem in stems.items():
            seen[stem] += 1
            numbered = allocations[number].storage == "heap" or totals[stem] > 1
            names[number] = f"{stem}#{seen[stem]}" if numbered else stem
        return names

    def _stem(self, allocation: Allocation) -> str:
        if allocation.storage == "control":
            thread = self._numbers.get(allocation.thread)
            return "thread" if thread is None else self.threads[thread]
        return self.image.place(allocation, 0, allocation.size)[0] or allocation.name or "object"

    def cell(self, address: Value, size: int) -> str:
        """Such as queue.head or node#2.next. With the size 0, the whole object."""
        allocation = self.allocation(address)
        if isinstance(address, Address) or allocation is None:
            return address.name if isinstance(address, Address) else hex(address)
        name, offset = self._objects[allocation.number], address - address_of_object(allocation.number)
        if not size or allocation.storage == "control":
            return name
        return name + _INSIDES.sub("", self.image.place(allocation, offset, size)[1])

    def value(self, content: Content | None, size: int) -> int | str | None:
        if isinstance(content, Partial):
            return (
                f"{content.bits & content.known:#x} (partly uninitialised)"
                if content.known
                else "uninitialised"
            )
        if not isinstance(content, int):
            return None if content is None else content.name
        if size > _POINTER:
            words = (self.value(content >> 64 * n & (1 << 64) - 1, _POINTER) for n in range(size // _POINTER))
            return "{" + ", ".join(map(str, words)) + "}"
        if size == _POINTER and (pointer := self._pointer(content)):
            return pointer
        return signed(content, 8 * size) if size >= 4 else content  # Narrow integers are mostly unsigned.

    def _pointer(self, value: int) -> str | None:
        tag, address = divmod(value, 1 << _TAG_BITS)
        allocation = self.allocation(address)
        if allocation is None:
            return None
        name, offset = self._objects[allocation.number], address - address_of_object(allocation.number)
        if offset % 4 or not 0 <= offset < max(allocation.size, 1):  # It has tag bits, or is past the end.
            name += f"{offset:+}"
        elif offset:
            # Of the parts that begin here, the outermost: the first that lacks the byte before.
            inner, before = self.cell(address, min(offset & -offset, _POINTER)), self.cell(address - 1, 1)
            parts = (inner[: step.start()] for step in _STEP.finditer(inner))
            name = next((part for part in parts if not before.startswith(part)), inner)
        prefix = "" if allocation.storage == "control" else "&"
        return prefix + name + (f" | {tag:#x} << {_TAG_BITS}" if tag else "")
