"""Follow `restrict` where it holds only within a block: an inner one, or the body of a helper.

    for (i = k + 1; i < n; i++) {
      float *restrict row = a + i * stride;            `row` and `pivot` are no arrays of their own, since the next
      const float *restrict pivot = a + k * stride;    iteration may reach the same words. But within one run of the
      for (j = k; j < n; j++)                          inner loop they are apart.
        row[j] -= f * pivot[j];
    }

Before LLVM turns variables into values, each access is tagged with the variable that it goes through. After inlining,
the tag becomes a `Restriction`, which lists the loops that lie within that variable's block.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mapper.frontend.llvm.arrays.restrict import restrict_variables
from mapper.frontend.llvm.debug import Debug, Node, tag_of
from mapper.frontend.llvm.listing import LOCAL, NAME, Definition, Listing, result_of
from mapper.frontend.llvm.routine import Instruction, Routine
from mapper.ir.cfg import Function
from mapper.ir.loops import natural_loops
from mapper.ir.ops import Restriction

TAG = "mapper.variable"  # the kind of metadata. It names a variable, or for any other pointer the function

_ADDRESS = re.compile(rf"(?:\S+ = load|store) .*, ptr (%{NAME}),")
_DERIVED = re.compile(rf"\S+ = getelementptr .*?, ptr (%{NAME}),")


def with_accesses_tagged(listing: Listing, kernel: str) -> str | None:
    """Give the module with the tags, or None if all its `restrict` variables hold for the whole kernel."""
    text = listing.text
    for function in listing.functions.values():
        variables = dict(restrict_variables(listing, function))
        whole = tag_of(function.head, "dbg") if function.name == kernel else None
        if any(listing.debug.node(tag).get("scope") != whole for tag in variables.values()):
            text = text.replace(function.text, _tagged(function, variables))
    return text if text != listing.text else None


def _tagged(function: Definition, variables: Mapping[str, str]) -> str:
    """`variables` are the tags of the function's `restrict` variables, by their slots."""
    based_on: dict[str, str] = {}  # by a pointer, the tag of the variable that it comes from
    escapes = False  # whether such a pointer gets to where it cannot be followed
    for each in function.instructions:
        address, derived = _ADDRESS.match(each), _DERIVED.match(each)
        if address and address[1] in variables:
            if result_of(each):
                based_on[result_of(each)] = variables[address[1]]
        elif derived and derived[1] in based_on:
            based_on[result_of(each)] = based_on[derived[1]]
    for each in function.instructions:
        address = _ADDRESS.match(each)
        is_assignment = address is not None and address[1] in variables
        if not is_assignment and not re.match(r"\S+ = (load|getelementptr|icmp) ", each):
            used = LOCAL.findall(each[: address.start(1)] if address else each)
            escapes = escapes or any(pointer in based_on for pointer in used)
    others = "" if escapes else tag_of(function.head, "dbg")

    def tagged(line: re.Match[str]) -> str:
        address = _ADDRESS.match(line[1])
        tag = based_on.get(address[1], others) if address else ""
        return f"{line[0]}, !{TAG} {tag}" if tag else line[0]

    return re.sub(r"(?m)^  (\S.*)$", tagged, function.text)


def with_restrictions(
    function: Function, routine: Routine, lines: Mapping[str, int], tagged: Mapping[int, Instruction]
) -> Function:
    """`lines` are those of the loops, by their headers. `tagged` has the instructions of the accesses, by their ids."""
    if not tagged:
        return function
    debug, loops = routine.listing.debug, natural_loops(routine.flow, next(iter(routine.blocks)))
    homes = {each.name: name for name, block in routine.blocks.items() for each in block}
    numbers: dict[tuple[str, str], int] = {}  # by a variable's tag, and the call through which it was inlined

    def restriction(access: Instruction) -> Restriction:
        tag, call = tag_of(access.text, TAG), debug.attached(access.text).get("inlinedAt", "")
        is_variable = "spFlags" not in debug.node(tag)
        block = debug.node(tag).get("scope", "") if is_variable else tag
        inside, outside = set[int](), set[int]()
        for header, (latches, body) in loops.items():
            if homes[access.name] in body:
                extents = (debug.extent(routine.blocks[latch][-1].text) for latch in latches)
                is_inside = all(
                    x and x[0].get("inlinedAt", "") == call and block in _scopes(x[0], debug) for x in extents
                )
                (inside if is_inside else outside).add(lines.get(header, 0))
        number = numbers.setdefault((tag, call), len(numbers) + 1) if is_variable else 0
        return Restriction(number, tuple(sorted(inside - outside)))

    return function.rewritten(
        lambda op, _: replace(op, restriction=restriction(tagged[op.id])) if op.id in tagged else None
    )


def _scopes(location: Node, debug: Debug) -> Iterator[str]:
    """Give the blocks around a location, up to its function."""
    seen = set()
    while (tag := location.get("scope", "")) and tag not in seen and "spFlags" not in location:
        yield tag
        seen.add(tag)
        location = debug.node(tag)
