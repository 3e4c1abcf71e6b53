"""The names and declared types of a function's arguments and result.

A calling convention may pass one argument of the source as several of the IR, or as an address. So each declared
argument has a few possible ways, and the ways are chosen that together give the types of the IR's parameters.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from mapper.frontend.llvm.debug import Debug, tag_of, unescaped
from mapper.frontend.llvm.debug_types import DebugTypes
from mapper.frontend.llvm.listing import GLOBAL, LOCAL, Definition
from mapper.frontend.llvm.structs import GIVEN, RETURNED
from mapper.ir.declared import (
    Array,
    Complex,
    Declared,
    Float,
    Indirect,
    Integer,
    Interface,
    Pieces,
    Pointer,
    Struct,
    StructRef,
    scalar,
    size_of,
)
from mapper.ir.types import Type, bits, is_float, is_integer, is_pointer
from mapper.support import limits

_MOST_PIECES = 8
_MOST_MATCHED = 256  # arguments; a function with more is treated as one without debug info
_NAMED = re.compile(r'"mapper\.name"="([^"]*)"')
_INDIRECT = re.compile(rf'(?:{GIVEN}|{RETURNED})="(\d+)"')


class _Piece(NamedTuple):
    """One parameter of the IR, as a part of an argument of the source."""

    path: str  # such as `.x`; empty if it is the whole argument
    type: Declared | None
    offset: int = 0


class _Argument(NamedTuple):
    name: str
    type: Declared | None
    is_by_reference: bool
    pointer_size: int


def interface_of(reader: DebugTypes, head: str, parameters: Sequence[Type], result: Type) -> Interface:
    """Describe the function whose `define` line is `head`. `parameters` and `result` are mapper's types for it."""
    debug, symbol = reader.debug, GLOBAL.findall(head)[0]
    texts = Definition(symbol, head).parameters[: len(parameters)]
    texts += [""] * (len(parameters) - len(texts))
    returned = next((position for position, text in enumerate(texts) if RETURNED in text), None)
    indirect = {n: Indirect(n, int(found[1])) for n, text in enumerate(texts) if (found := _INDIRECT.search(text))}
    own_names, tags = tuple(map(_own_name, texts)), debug.signature(head)
    undeclared = Interface(own_names, (None,) * len(parameters), returned=returned, indirect=tuple(indirect.values()))
    if not tags or len(tags) > _MOST_MATCHED:
        return undeclared

    names = _declared_names(debug, head)
    declared_result = reader.read(tags[0])
    arguments = [
        _Argument(names.get(number, ""), reader.read(tag), reader.is_passed_by_reference(tag), reader.pointer_size)
        for number, tag in enumerate(tags[1:], 1)
        if tag != "null"
    ]
    structs = reader.structs()
    positions = [position for position in range(len(parameters)) if position != returned]
    ways = _matched(arguments, [(parameters[n], GIVEN in texts[n]) for n in positions], structs)
    if ways is None:
        return undeclared

    # Each argument of the source takes the next parameters of the IR, and gives them their names and types.
    all_names, types, split = list(undeclared.names), list(undeclared.parameters), []
    free, last = iter(positions), 0 if returned == 0 else -1
    for argument, way in zip(arguments, ways, strict=True):
        taken = list(islice(free, len(way)))
        for position, piece in zip(taken, way, strict=True):
            types[position] = piece.type
            if argument.name:
                all_names[position] = argument.name + piece.path
        if argument.type and (not way or way[0].path):  # it is passed in pieces, or is empty and not passed at all
            first = taken[0] if taken else last + 1
            fields = [field.path for field in islice(_fields(argument.type, structs, "", 0, 0), len(way))]
            is_reordered = bool(argument.name and way and way[0].type) and fields != [piece.path for piece in way]
            split.append(Pieces(argument.name, argument.type, first, tuple(each.offset for each in way), is_reordered))
        elif argument.type and way[0].type == Pointer(argument.type) and not argument.is_by_reference:
            indirect.setdefault(taken[0], Indirect(taken[0], size_of(argument.type, structs)))
        last = max(taken, default=last)
    if returned is not None:
        all_names[returned], types[returned] = "result", Pointer(declared_result)
    shown = declared_result if declared_result and _is_returned_as(declared_result, result, structs) else None
    return Interface(tuple(all_names), tuple(types), shown, structs, tuple(split), returned, tuple(indirect.values()))


def _own_name(parameter: str) -> str:
    """Give the name that the IR itself has for a parameter, unless that is a number or one that mapper made up."""
    if named := _NAMED.search(parameter):
        return unescaped(named[1])
    name = "".join(LOCAL.findall(parameter)[-1:])[1:]
    return "" if name.isdigit() or name.startswith("mapper.") else unescaped(name.strip('"'))


def _declared_names(debug: Debug, head: str) -> dict[int, str]:
    """Give the arguments' names by their numbers, from 1. An outlined loop has other arguments than its function."""
    if _NAMED.search(head):
        return {}
    subprogram = tag_of(head, "dbg")
    variables = (debug.node(tag) for tag, text in debug.texts.items() if "arg: " in text)
    return {
        int(node["arg"]): unescaped(node.get("name", ""))
        for node in variables
        if node.get("scope") == subprogram and "arg" in node
    }


def _matched(
    arguments: list[_Argument], parameters: list[tuple[Type, bool]], structs: tuple[Struct, ...]
) -> list[list[_Piece]] | None:
    """Choose a way for each argument. A parameter is its type, and whether it points to a struct passed by value."""

    @cache
    def match(argument: int, parameter: int) -> list[list[_Piece]] | None:
        if argument == len(arguments):
            return [] if parameter == len(parameters) else None
        for way in _ways(arguments[argument], parameters[parameter : parameter + _MOST_PIECES], structs):
            if (rest := match(argument + 1, parameter + len(way))) is not None:
                return [way, *rest]
        return None

    return match(0, 0)


def _ways(argument: _Argument, ahead: list[tuple[Type, bool]], structs: tuple[Struct, ...]) -> Iterator[list[_Piece]]:
    """Give the ways to pass an argument in the first of the parameters ahead, the likeliest first."""
    type, types = argument.type, [each for each, _ in ahead]
    is_given_by_value = bool(ahead) and ahead[0][1]
    if is_given_by_value or (ahead and argument.is_by_reference and is_pointer(types[0])):
        yield [_Piece("", Pointer(type))]
        return
    if type is None:
        if ahead:
            yield [_Piece("", None)]
        yield []
        return
    fields = sorted(islice(_fields(type, structs, "", 0, 0), _MOST_PIECES + 1), key=lambda field: field.offset)
    if len(fields) <= len(types) and all(map(_is_passed_as, (field.type for field in fields), types)):
        yield [_retyped(field, passed) for field, passed in zip(fields, types, strict=False)]
    if isinstance(type, Pointer | Float):
        return
    yield from _in_registers(size_of(type, structs), types, argument.pointer_size)
    if types and is_pointer(types[0]) and size_of(type, structs) > argument.pointer_size:
        yield [_Piece("", Pointer(type))]


def _fields(type: Declared, structs: tuple[Struct, ...], path: str, offset: int, depth: int) -> Iterator[_Piece]:
    """Give the scalars of a type. A union, an array or a bit field stays whole, and matches no parameter."""
    limits.enforce("the nesting depth of types", depth, limits.NESTING)
    if isinstance(type, Complex):
        yield _Piece(f"{path}.real", type.part, offset)
        yield _Piece(f"{path}.imag", type.part, offset + type.part.size)
    elif isinstance(type, StructRef) and not structs[type.index].is_union:
        for member in structs[type.index].members:
            if member.first_bit is None:
                yield from _fields(member.type, structs, f"{path}.{member.name}", offset + member.offset, depth + 1)
            else:
                yield _Piece(path, None)
    else:
        yield _Piece(path, type, offset)


def _in_registers(size: int, types: list[Type], pointer_size: int) -> Iterator[list[_Piece]]:
    """Give the way in which an argument's bytes fill parameters one after another, whatever its fields are."""
    pieces, end, widest = list[_Piece](), 0, 1
    for number, type in enumerate(types):
        width = pointer_size if is_pointer(type) else scalar(type).size
        pieces.append(_Piece(f".{number}", None, end + -end % width))
        end, widest = pieces[-1].offset + width, max(widest, width)
        if end + -end % widest >= size:  # padding at the end is not passed
            yield pieces
            return


def _is_passed_as(declared: Declared | None, type: Type) -> bool:
    """Say whether a declared type fits a parameter. Old C passes narrow integers as `int`, and `float` as `double`."""
    match declared:
        case Pointer():
            return is_pointer(type)
        case Float(size):
            return is_float(type) and bits(type) >= 8 * size
        case Integer():
            return is_integer(type) and declared.bits <= bits(type) <= max(8 * declared.size, 32)
        case _:
            return False


def _retyped(field: _Piece, passed: Type) -> _Piece:
    if isinstance(field.type, Float):
        return field._replace(type=scalar(passed))
    if isinstance(field.type, Integer):
        return field._replace(type=replace(field.type, size=max(field.type.size, scalar(passed).size)))
    return field


def _is_returned_as(declared: Declared, result: Type, structs: tuple[Struct, ...]) -> bool:
    """Say whether a declared type fits the result. A small struct is returned as a number that holds its bytes."""
    if not result:
        return False
    if isinstance(declared, StructRef | Array | Complex):
        return not is_pointer(result) and 0 < 8 * size_of(declared, structs) <= bits(result)
    return _is_passed_as(declared, result)
