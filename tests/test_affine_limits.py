"""isl's allowance of work may run out at any step, even while it prints a number."""

import islpy as isl
import pytest

from mapper.loops.affine import sets


def test_a_number_that_cannot_be_printed_is_a_refusal():
    context = isl.Context()
    value = isl.Val("7", context=context)
    assert sets.integer(value) == 7
    context.set_max_operations(1)
    with pytest.raises(sets.Refusal, match="too intricate"), sets.bounded_work():
        sets.integer(value)
