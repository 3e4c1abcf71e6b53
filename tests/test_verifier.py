"""The verifier of a nest finds each kind of fault, and the tests run it after every step."""

from dataclasses import replace

import pytest

from mapper.ir.verifier import malformations
from mapper.loops.schedule import Variant
from mapper.support.errors import CheckError
from tests.nest_text import parse_nest

NEST = """nest "k"(%arg0: i32, %arg1: ptr) {
  %0: i1 = icmp_slt 0, %arg0
  loop L1 trips 64 if %0 {
    %1: i32 = phi 0, %3
    %2: ptr = gep %arg1, %1
    store %1, %2
    %3: i32 = add %1, 1
    %4: i1 = icmp_slt %3, %arg0
  } while %4
  return
}"""


def test_a_sound_nest_has_no_faults():
    assert list(malformations(parse_nest(NEST))) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("gep %arg1, %1", "gep %arg1, %3", "reads op 3 as i32, which is undefined there"),
        ("phi 0, %3", "phi %3, %3", "reads op 3"),
        ("if %0", "if %4", "reads op 4"),
        ("while %4", "while %3", "a condition that is no truth value"),
        ("phi 0, %3", "phi 0, %4", "a first and a next value of its own type"),
        ("%0: i1 = icmp_slt 0, %arg0", "%0: i1 = phi true, true", "is not at the head of a loop"),
        ("%4: i1 = icmp_slt %3, %arg0", "%4: i1 = not %0\n%4: i1 = not %0", "two with one id"),
        ("add %1, 1", "add %1", "cannot have 1 operands"),
        ("  return\n", "", "does not end in its only return"),
    ],
)
def test_a_fault_is_named(old, new, fault):
    assert fault in next(malformations(parse_nest(NEST.replace(old, new))))


def test_a_step_that_breaks_the_nest_is_named():
    with pytest.raises(CheckError, match="careless gave malformed code"):
        Variant(parse_nest(NEST)).then("careless", lambda nest: replace(nest, body=nest.body[1:]))
