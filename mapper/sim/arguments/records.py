"""NumPy's structured arrays, as arrays of structs. Fields are matched by name, and converted a column at a time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapper.ir.declared import Array, Complex, Declared, Float, Integer, Member, Struct, StructRef, size_of
from mapper.sim.arguments.block import Block, Offsets, shown_as
from mapper.sim.arguments.flat import Reader, like
from mapper.sim.arguments.members import listed, member_called
from mapper.support.errors import InputError


def write_records(
    array: NDArray[Any], type: Declared, offsets: Offsets, block: Block, structs: tuple[Struct, ...], where: str
) -> Reader:
    """Write a NumPy array as values of this type, one at each of the `offsets`.

    If the type is itself an array, `array` has more dimensions than `offsets`.
    """
    if isinstance(type, Array) and array.ndim > offsets.ndim and array.shape[offsets.ndim] <= (type.count or 0):
        steps = np.arange(array.shape[offsets.ndim]) * size_of(type.element, structs)
        return write_records(array, type.element, offsets[..., None] + steps, block, structs, where)
    is_struct = isinstance(type, StructRef)
    if isinstance(type, Array) or array.shape != offsets.shape or is_struct != (array.dtype.names is not None):
        raise InputError(f"{where} is declared with another shape than NumPy's {array.dtype} has")
    if isinstance(type, StructRef):
        return _write_structs(array, structs[type.index], offsets, block, structs, where)
    if isinstance(type, Complex):
        real = write_records(array.real, type.part, offsets, block, structs, where)
        imaginary = write_records(array.imag, type.part, offsets + type.part.size, block, structs, where)
        return lambda: _joined(real(), imaginary())
    block.put_all(offsets.ravel(), type, array.ravel(), where)
    shown = shown_as(type, array.ravel())
    if isinstance(shown, Integer) and shown.signed is None:
        shown = replace(shown, signed=False)
    return lambda: like(block.get_all(offsets.ravel(), shown), array.dtype).reshape(array.shape)


def declared_by(dtype: np.dtype[Any], structs: list[Struct], where: str) -> Declared:
    """Give the type that lies as NumPy's does. Its structs are added to `structs`."""
    if dtype.subdtype:
        element, shape = dtype.subdtype
        type = declared_by(element, structs, where)
        for count in reversed(shape):
            type = Array(type, count)
        return type
    if dtype.fields:
        fields = dtype.fields
        members = [Member(name, declared_by(fields[name][0], structs, where), fields[name][1]) for name in fields]
        structs.append(Struct("", dtype.itemsize, tuple(members)))
        return StructRef(len(structs) - 1)
    floats = {2: Float(2), 4: Float(4), 8: Float(8)}
    if dtype.kind in "iub":
        return Integer(dtype.itemsize, 8 * dtype.itemsize, signed=dtype.kind == "i")
    if dtype.kind == "f" and dtype.itemsize in floats:
        return floats[dtype.itemsize]
    if dtype.kind == "c" and dtype.itemsize // 2 in floats:
        return Complex(floats[dtype.itemsize // 2])
    raise InputError(f"{where} has NumPy's type {dtype}, which no kernel has")


def _write_structs(
    array: NDArray[Any], struct: Struct, offsets: Offsets, block: Block, structs: tuple[Struct, ...], where: str
) -> Reader:
    """Write structs a field at a time. The names `f0`, `f1`, … that NumPy makes up mean the members in order."""
    if struct.is_enum:
        raise InputError(f"{where} is an enum with data, so give each as a dict that names its variant")
    names = list(array.dtype.names or ())
    if names == [f"f{number}" for number in range(len(names))] and len(names) == len(listed(struct)):
        members = listed(struct)
    else:
        members = [member_called(name, struct, structs, where) for name in names]
    readers: dict[str, Reader] = {}
    for name, member in zip(names, members, strict=True):
        places, path = offsets + member.offset, f"{where}.{member.name}"
        if member.first_bit is not None and isinstance(member.type, Integer):
            readers[name] = _write_bit_fields(array[name], member.type, member.first_bit, places, block, path)
        else:
            readers[name] = write_records(array[name], member.type, places, block, structs, path)

    def read() -> NDArray[Any]:
        columns = {name: reader() for name, reader in readers.items()}
        dtype = array.dtype
        if any(column.dtype != array[name].dtype for name, column in columns.items()):
            dtype = np.dtype([(name, column.dtype, column.shape[array.ndim :]) for name, column in columns.items()])
        records = np.zeros(array.shape, dtype)
        for name, column in columns.items():
            records[name] = column
        return records

    return read


def _write_bit_fields(
    column: NDArray[Any], type: Integer, first_bit: int, offsets: Offsets, block: Block, where: str
) -> Reader:
    if column.shape != offsets.shape:
        raise InputError(f"{where} is a bit field, and cannot be an array")
    places = offsets.ravel().tolist()
    for place, number in zip(places, column.ravel().tolist(), strict=True):
        block.put(place, type, number, where, first_bit)

    def read() -> NDArray[Any]:
        numbers = np.array([block.get(place, type, first_bit) for place in places], dtype=object)
        return like(numbers, column.dtype).reshape(column.shape)

    return read


def _joined(real: NDArray[Any], imaginary: NDArray[Any]) -> NDArray[Any]:
    numbers = real.astype(np.result_type(real.dtype, np.complex64))
    numbers.imag = imaginary
    return numbers
