"""A points-to analysis of one function. It tells which variables a loop can reach through a pointer."""

import re
from collections import defaultdict
from collections.abc import Sequence

from mapper.frontend.llvm.listing import NAME, result_of
from mapper.support.deadline import checkpoint

_VALUE = re.compile(rf"[%@]{NAME}")
_COPY = re.compile(r"@llvm\.mem(cpy|move)")


class PointsTo:
    """An array is named by its argument, global, `alloca` or call, or by the field from which its address is loaded."""

    def __init__(self, instructions: Sequence[str], types: dict[str, str]) -> None:
        self._types, self._made = types, {result_of(each): each for each in instructions}
        self._points: dict[str, set[str]] = defaultdict(set)
        self.holds: dict[str, set[str]] = defaultdict(set)  # the arrays whose addresses are stored in each
        moves = [each for each in instructions if each.startswith("store ptr") or types.get(result_of(each)) == "ptr"]
        moves += [each for each in instructions if _COPY.search(each)]
        known = -1
        while known < (known := sum(map(len, (*self._points.values(), *self.holds.values())))):  # until no set grows
            for each in moves:
                checkpoint()
                self._follow(each)

    def of(self, pointer: str) -> set[str]:
        return self._points[pointer] if pointer in self._made else {pointer}

    def _named_in(self, text: str) -> set[str]:
        pointers = (x for x in _VALUE.findall(text) if x[0] == "@" or self._types.get(x) == "ptr")
        return {array for pointer in pointers for array in self.of(pointer)}

    def _follow(self, instruction: str) -> None:
        result = result_of(instruction)
        rest = instruction.removeprefix(f"{result} = ")
        if not result:
            value, _, address = rest.rpartition(", ptr ")
            if rest.startswith("store "):
                arrays, slots = self._named_in(value), self._named_in(address)
            else:
                arrays = {array for source in self._named_in(address) for array in self.holds[source]}
                slots = self._named_in(value.partition("(")[2])
            for slot in slots:
                self.holds[slot] |= arrays
        elif rest.startswith("load "):
            address = rest.partition(", ptr ")[2]
            step = self._made.get(address.partition(",")[0], "")
            field = re.findall(r", i32 0, i32 (\d+)", step)[:1]
            for slot in self._named_in(address):
                self._points[result] |= self.holds[slot]
                if not re.search(r"= alloca ptr\b", self._made.get(slot, "")):
                    self._points[result].add(slot if "->" in slot else f"{slot}->{field}")
        elif rest.startswith("alloca "):
            self._points[result] = {result}
        elif re.search(r"\b(call|invoke) ", rest):
            self._points[result] |= {result} | self._named_in(rest.partition("(")[2])
        else:
            self._points[result] |= self._named_in(rest)
