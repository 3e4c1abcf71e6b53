"""The child process of a native run: a `Call` comes on standard input, and a `NativeRun` leaves on standard output."""

import pickle
import resource
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from mapper.ir.original import Element, Global
from mapper.sim.native import Call, NativeImpossible, NativeRun
from mapper.sim.native_code import Compiled
from mapper.sim.native_memory import Row, kind_of, laid_out, scalars

_STACK = 64 * 2**20  # bytes, which hold the largest local arrays that map

Words = dict[int, int]


class _Runner:
    def __init__(self, call: Call) -> None:
        self.call, self.code = call, Compiled(call.original, call.signature.name)
        self.arrays: dict[tuple[Element, int], Row] = {}
        self.arguments = [
            self._address(word, pointee) if pointee else word
            for word, pointee in zip(call.arguments, call.original.pointees, strict=True)
        ]
        self.globals = [self._global(each) for each in call.original.globals]
        self.rows = [*self.arrays.values(), *(row for row in self.globals if row.is_writable)]

    def run(self) -> NativeRun:
        memory, image = self.call.memory, self.call.signature.image
        before = [row.read() for row in self.rows]
        word, changes = self._once(before)
        self._refuse_crossings(before, word, changes)
        changed = {place: value for change in changes for place, value in change.items()}
        own = range(image.base, image.base + len(image.words))
        after = {place: value for place, value in memory.items() if place not in own}
        for row in self.globals:
            after |= row.read()
        sizes = frozenset(scalar.size for row in self.rows for scalar in scalars(row.element))
        return NativeRun(word, after | changed, frozenset(changed), sizes)

    def _once(self, before: list[Words]) -> tuple[int | None, list[Words]]:
        """The returned word, and what has changed in each row."""
        signal.setitimer(signal.ITIMER_REAL, self.call.seconds)
        value = self.code(self.arguments)
        signal.setitimer(signal.ITIMER_REAL, 0)
        changes = [
            {place: word for place, word in row.read().items() if word != old[place]}
            for row, old in zip(self.rows, before, strict=True)
        ]
        return None if self.code.result == "void" else self._place(
            value
        ) if self.code.result == "ptr" else value, changes

    def _refuse_crossings(self, before: list[Words], word: int | None, changes: list[Words]) -> None:
        """No row may depend on what another has written. So run again, with those words spoilt."""
        changed = [place for change in changes for place in change]
        if len(self.rows) < 2 or not changed:
            return
        for row, old, change in zip(self.rows, before, changes, strict=True):
            row.write({place: old[place] if place in change else ~old[place] for place in changed if place in old})
        if len(set(changed)) < len(changed) or self._once([row.read() for row in self.rows]) != (word, changes):
            raise NativeImpossible("the same words are used through pointers to elements of different layouts")

    def _address(self, pointer: int, pointee: Element) -> int:
        if pointer == 0 and 0 not in self.call.memory:
            return 0
        if pointer == 0 and self.code.tests_for_null:
            raise NativeImpossible("an array lies at word 0, and the kernel tests for the null pointer")
        kind = kind_of(pointee, pointer)
        if kind not in self.arrays:
            self.arrays[kind] = laid_out(*kind, self.call.memory)
        return self.arrays[kind].address(pointer)

    def _place(self, address: int) -> int:
        rows = [row for row in (*self.arrays.values(), *self.globals) if address in row.bytes]
        if address and len({row.place(address) for row in rows}) != 1:
            raise NativeImpossible("the pointer that it returns lies in no one array")
        return rows[0].place(address) % 2**32 if address else 0

    def _global(self, variable: Global) -> Row:
        """It keeps the value that the compiler gave it, unless the caller has changed its words."""
        (start, is_writable), element = self.code.variable(variable.name), variable.element
        places = range(variable.address, variable.address + variable.count * element.words)
        row = Row(
            element, places.start, start, places, range(start, start + variable.count * element.size + 1), is_writable
        )
        memory, image = self.call.memory, self.call.signature.image
        given = {n: memory[n] for n in places if n in memory and memory[n] != image.words[n - image.base]}
        if given and (not is_writable or any(scalar.is_pointer for scalar in scalars(element))):
            raise NativeImpossible(f"the memory given overwrites the kernel's own '{variable.name}'")
        row.write(given)
        return row


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    threading.stack_size(_STACK)
    call = pickle.load(sys.stdin.buffer)
    try:
        with ThreadPoolExecutor(1) as thread:
            pickle.dump(thread.submit(_Runner(call).run).result(), sys.stdout.buffer)
    except NativeImpossible as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
