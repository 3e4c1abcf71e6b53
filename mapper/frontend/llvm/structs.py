"""Structs that a kernel takes or returns by value. Each becomes an argument that points to one."""

import re

from mapper.frontend.llvm.listing import LOCAL, RESULT, Definition, Listing
from mapper.frontend.llvm.shapes import Shapes, Tokens

GIVEN, RETURNED = '"mapper.given"', '"mapper.returned"'  # mark such parameters


def by_pointer(listing: Listing, function: Definition) -> tuple[str, list[str]]:
    """The module, and notes. A struct that the kernel may change is copied first, so that the caller's stays."""
    head, copies, notes = function.head, "", []
    layout = "".join(re.findall(r"(?m)^target datalayout = .*", listing.text))
    for position, parameter in enumerate(function.parameters):
        if not (found := re.search(r"\b(byval|sret)\((.*?)\) ", parameter)):
            continue
        name, type, is_given = LOCAL.findall(parameter)[-1], found[2], found[1] == "byval"
        head = head.replace(parameter, f"ptr {GIVEN if is_given else RETURNED} {name}", 1)
        notes.append(
            f"Argument {position} points to the struct that is {'passed by value' if is_given else 'returned'}."
        )
        if is_given and _may_change(function, name):
            copy, size = f"%mapper.copy.{position}", Shapes(listing.text, layout).read(Tokens(type)).size
            copies += f"  {copy} = alloca {type}\n"
            copies += f"  call void @llvm.memcpy.p0.p0.i32(ptr {copy}, ptr {name}, i32 {size}, i1 false)\n"
            function = _renamed(function, name, copy)
    if not notes:
        return listing.text, notes
    body = re.sub(r"(?m)^(?=  )", lambda _: copies, function.text.removeprefix(function.head), count=1)
    return listing.text.replace(listing.functions[function.symbol].text, head + body), notes


def _may_change(function: Definition, pointer: str) -> bool:
    derived = {pointer}
    for each in function.instructions:
        result = RESULT.match(each)
        if derived.intersection(LOCAL.findall(each)):
            if result and each.startswith("getelementptr", result.end()):
                derived.add(result[1])
            elif not (result and each.startswith("load", result.end())):
                return True
    return False


def _renamed(function: Definition, old: str, new: str) -> Definition:
    body = LOCAL.sub(lambda found: new if found[0] == old else found[0], function.text.removeprefix(function.head))
    return Definition(function.symbol, function.head + body)
