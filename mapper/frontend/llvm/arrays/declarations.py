"""What the debug info declares of the objects that arguments and globals lead to."""

from collections.abc import Iterator
from typing import NamedTuple

from mapper.frontend.llvm.debug import unescaped
from mapper.frontend.llvm.debug_types import DebugTypes
from mapper.frontend.llvm.listing import Listing
from mapper.ir.declared import Array, Declared, Interface, Pointer, StructRef, size_of
from mapper.support import limits


class Step(NamedTuple):
    """The choice of a struct's member or of an array's element."""

    whole: Array | StructRef
    start: int  # the byte of the outermost object at which the whole begins
    part: Declared
    spelling: str  # such as `.weight` or `[2]`


class Declarations:
    def __init__(self, listing: Listing, types: DebugTypes, interface: Interface) -> None:
        """`types` is the reader that has made the interface."""
        self.debug, self.types, self.interface = listing.debug, types, interface
        self._globals = {unescaped(symbol.strip('"')): text for symbol, text in listing.variables.items()}

    def argument(self, index: int) -> tuple[str, Declared | None]:
        """Give an argument's name, and the type that it points to."""
        type = self.interface.parameters[index]
        return self.interface.names[index] or f"arg{index}", type.target if isinstance(type, Pointer) else None

    def variable(self, symbol: str) -> tuple[str, Declared | None]:
        """Give a global's name and its type."""
        node = self.debug.node(self.debug.attached(self._globals.get(symbol, "")).get("var", ""))
        return unescaped(node.get("name", "")) or symbol, self.types.read(node.get("type", ""))

    def size(self, type: Declared | None) -> int:
        return size_of(type, self.types.structs()) if type else 0

    def steps(self, type: Declared | None, offset: int) -> Iterator[Step]:
        """Give the way from an object down to the scalar that holds this byte. It ends early at a union."""
        start = 0
        for _ in range(limits.NESTING):
            if isinstance(type, Array):
                size = max(self.size(type.element), 1)
                index = (offset - start) // size
                yield Step(type, start, type.element, f"[{index}]")
                type, start = type.element, start + index * size
            elif isinstance(type, StructRef) and not (struct := self.types.structs()[type.index]).is_union:
                before = [each for each in struct.members if start + each.offset <= offset]
                if not before:
                    return
                member = max(reversed(before), key=lambda each: each.offset)
                yield Step(type, start, member.type, f".{member.name}" if member.name else "")
                type, start = member.type, start + member.offset
            else:
                return

    def is_linked(self, type: Declared | None) -> bool:
        """Say whether a type is a struct that leads to others of its kind, as the nodes of a list or a tree do."""
        waiting, seen = [type], set()
        while waiting:
            match waiting.pop():
                case Pointer(target):
                    if target == type:
                        return True
                    waiting.append(target)
                case Array(element):
                    waiting.append(element)
                case StructRef(index) if index not in seen:
                    seen.add(index)
                    waiting += [member.type for member in self.types.structs()[index].members]
        return False
