"""A nest's text holds all that its ops mean."""

from mapper.ir.nest_printer import print_nest
from mapper.ir.types import BYTE_POINTER
from tests.nest_text import parse_nest

BYTES = """\
nest "kernel"(%arg0: bytes, %arg1: i32) {
  %0: i1 = icmp_ult %arg1, 8
  assert %0
  %1: bytes = gep 2048:bytes@"table", %arg1 strides [2]
  %2: i16 = load %1 size 2 align 2 if %0
  store %2, %arg0 size 2 align 1
  return
}
"""


def test_byte_pointers_sized_accesses_and_assertions_read_back():
    nest = parse_nest(BYTES)
    assert nest.signature.parameters[0] == BYTE_POINTER
    assert [(op.opcode, op.size, op.align) for op in nest.by_id.values() if op.size] == [
        ("load", 2, 2),
        ("store", 2, 1),
    ]
    assert print_nest(nest) == BYTES
