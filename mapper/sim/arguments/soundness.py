"""Check that declared types can be laid out. They come from debug info or a stored result, which may be damaged."""

from mapper.ir.declared import Array, Declared, Integer, Interface, Member, Pointer, Struct, StructRef, size_of
from mapper.support.errors import InputError

_MOST_SCALAR_BYTES = 16


def refuse_unsound(interface: Interface, count: int) -> None:
    """Raise an InputError unless the interface is consistent, and fits a kernel of `count` arguments."""
    structs = interface.structs
    types = [*interface.parameters, interface.result, *(pieces.type for pieces in interface.pieces)]
    types += [member.type for struct in structs for member in struct.members]
    if not all(_is_sound(type, structs) for type in types):
        raise InputError("its declared types are damaged: one has an impossible size, or names no struct")
    for struct in structs:
        if not all(_lies_within(member, struct, structs) for member in struct.members):
            raise InputError(f"its declared types are damaged: a field lies outside the struct '{struct.name[:60]}'")
    lengths_fit = {len(interface.names), len(interface.parameters)} <= {0, count}
    pieces_fit = all(0 <= each.first <= count - len(each.offsets) for each in interface.pieces)
    pieces_fit &= all(0 <= each.position < count and each.size >= 0 for each in interface.indirect)
    if not lengths_fit or not pieces_fit or interface.returned not in (None, *range(len(interface.parameters))):
        raise InputError(f"its declared types are damaged: they are not those of {count} arguments")


def _is_sound(type: Declared | None, structs: tuple[Struct, ...]) -> bool:
    match type:
        case Integer(size, bits):
            return 0 < bits <= 8 * size <= 8 * _MOST_SCALAR_BYTES
        case Pointer(target, size):
            return 4 <= size <= _MOST_SCALAR_BYTES and _is_sound(target, structs)
        case Array(element, count):
            return (count or 0) >= 0 and _is_sound(element, structs)
        case StructRef(index):
            return 0 <= index < len(structs) and structs[index].size >= 0
        case _:
            return True


def _lies_within(member: Member, struct: Struct, structs: tuple[Struct, ...]) -> bool:
    width = 8 * size_of(member.type, structs)
    if member.first_bit is not None and isinstance(member.type, Integer):
        width = member.first_bit + member.type.bits
    return member.offset >= 0 and (member.first_bit or 0) in range(8) and 8 * member.offset + width <= 8 * struct.size
