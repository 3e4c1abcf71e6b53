"""The C compiler's headers and layout agree with those that users write for."""

import re

import pytest

from mapper import InputError
from mapper.frontend.c.compiler import Clang


def value_of(expression, before, language="c", flags=()):
    clang = Clang(f"{before}\nint value = {expression};", "a.c", None, language, flags)
    return int(re.search(r"@value = .* i32 (-?\d+)", clang.compile()[0])[1])


@pytest.mark.parametrize(
    ("header", "language"), [("stdlib.h", "c"), ("sys/param.h", "c"), ("cstdlib", "c++"), ("cmath", "c++")]
)
def test_a_header_brings_the_types_that_it_brings_with_glibc(header, language):
    types = ("int8_t", "int16_t", "int32_t", "int64_t", "u_int8_t", "u_char", "ushort", "uint", "ssize_t", "__uint16_t")
    sizes = " + ".join(f"sizeof({type})" for type in types)
    assert value_of(f"100 * ({sizes}) + (int8_t)255", f"#include <{header}>", language) == 2899


def test_the_byte_order_is_known_after_stdlib():
    text = "#include <stdlib.h>\n#if BYTE_ORDER == BIG_ENDIAN\n#define FIRST 3\n#else\n#define FIRST 0\n#endif"
    assert value_of("FIRST", text) == 0


@pytest.mark.parametrize(
    ("own", "size"),
    [
        ("#include <stdlib.h>\ntypedef signed char int8_t;", 1),
        ("#include <stdlib.h>\ntypedef short int8_t;", 2),
        ("#define int8_t char\n#include <stdlib.h>", 1),
        ("#include <stdlib.h>\nint int8_t[3], uint, select;", 12),
        ("#include <stdlib.h>\ntypedef int8_t uint8_t; typedef short uint16_t;", 1),
    ],
)
def test_a_file_may_define_such_names_itself(own, size):
    assert value_of("sizeof(int8_t)", own) == size


@pytest.mark.parametrize("first", ["int8_t x;", "typedef short int8_t;"])
def test_a_refusal_names_the_files_own_mistake(first):
    with pytest.raises(InputError, match="undeclared identifier 'missing'"):
        value_of("missing", f"#include <stdlib.h>\n{first}")


def test_strict_c_has_no_such_names_as_with_gcc():
    with pytest.raises(InputError, match="int8_t"):
        value_of("sizeof(int8_t)", "#include <stdlib.h>", flags=["-std=c99"])


@pytest.mark.parametrize(
    ("type", "alignment"),
    [("double", 8), ("int64_t", 8), ("long double", 16), ("__int128", 16), ("max_align_t", 16), ("float_t", 4)],
)
def test_a_field_lies_where_it_does_on_x86_64(type, alignment):
    headers = "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>"
    assert value_of("offsetof(struct s, x)", f"{headers}\nstruct s {{ char c; {type} x[2]; }};") == alignment
