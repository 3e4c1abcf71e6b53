"""The test of each kind of requirement, on a kernel's source alone."""

import pytest

import mapper
from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.ops import Arg, Signature
from mapper.ir.requirements import MOST_STEPS, WORD_RANGE, Requirement
from mapper.ir.types import BYTE_POINTER, I32, I64, POINTER, signed, wrap
from mapper.sim.interpret import run_reference
from mapper.sim.requirements import failures, probes_for
from tests.support import code_of

NO_OVERFLOW, ALIGNED = Requirement("no_overflow"), Requirement("aligned")


def holds(requirement, source, *args, words=(), bound=(), steps=None):
    """A pointer is given in the unit that it counts. The first 64 words of memory exist."""
    code = code_of(source) if isinstance(source, str) else source
    image = code.signature.image
    memory = dict.fromkeys(range(64), 0) | dict(enumerate(words)) | dict(enumerate(image.words, image.base))
    probes = probes_for(code, [requirement], bound)
    reference = run_reference(code, args, memory, 10**6, probes=probes)
    return not list(failures(code, [requirement], args, probes, steps or reference.steps))


COPY = "void kernel(int n, int *a, int *b) { for (int i = 0; i < n; i++) b[i] = a[i] + 1; }"
BYTES = COPY.replace("int *", "char *")
SUM = "void kernel(int n, int *a, int *b, int *c) { for (int i = 0; i < n; i++) c[i] = a[i] + b[i]; }"
EVERY_OTHER = "void kernel(int n, int *a, int *b) { for (int i = 0; i < n; i++) b[2 * i] = a[2 * i]; }"
PING_PONG = """void kernel(int n, int *a, int *b) {
  for (int r = 0; r < n; r++) { for (int i = 0; i < 4; i++) b[i] = a[3 - i] + r; int *t = a; a = b; b = t; } }"""
CHOSEN = "void kernel(int n, int *a, int *b) { for (int i = 0; i < n; i++) *(i & 1 ? a : b) += i; }"
LOADED = "void kernel(int n, int **a, int *b) { for (int i = 0; i < n; i++) b[i] = (*a)[i] + 1; }"


@pytest.mark.parametrize(
    ("source", "args", "is_apart"),
    [
        (COPY, (4, 16, 32), True),
        (COPY, (5, 16, 32), False),
        (COPY, (5, 32, 16), False),
        (COPY, (1, 16, 16), False),
        (COPY, (0, 16, 16), True),
        (BYTES, (4, 16, 20), True),
        (BYTES, (2, 16, 18), False),  # other bytes, but the same word
        (SUM, (4, 16, 16, 32), True),  # both only read
        (SUM, (4, 16, 32, 32), False),
        (EVERY_OTHER, (4, 16, 20), True),
        (EVERY_OTHER, (4, 16, 24), False),
        (PING_PONG, (3, 16, 32), True),
        (PING_PONG, (3, 16, 28), False),
        (CHOSEN, (4, 16, 20), True),
        (CHOSEN, (4, 16, 16), False),
    ],
)
def test_apart_counts_the_words_that_each_argument_really_reaches(source, args, is_apart):
    assert holds(Requirement("apart", tuple(range(1, len(args)))), source, *args) == is_apart


def test_a_loaded_pointer_is_apart_only_if_it_is_listed():
    assert not holds(Requirement("apart", (1, 2), arrays=("a[0]",)), LOADED, 3, 4, 16, words=[0, 16])
    assert holds(Requirement("apart", (1, 2), arrays=("a[0]",)), LOADED, 3, 4, 16, words=[0, 32])
    assert holds(Requirement("apart", (1, 2)), LOADED, 3, 4, 16, words=[0, 16])
    assert not holds(Requirement("apart", (1, 2)), LOADED, 3, 4, 4, words=[0, 16])


def test_an_argument_is_apart_from_the_kernels_own_data():
    source = "int count; int kernel(int *a) { *a = 1; return ++count; }"
    own = 4 * code_of(source).signature.image.base
    assert holds(Requirement("apart", (0,)), source, 16)
    assert not holds(Requirement("apart", (0,)), source, own)


def test_bound_arguments_that_are_not_listed_may_overlap_only_each_other():
    assert holds(Requirement("apart", (1,)), SUM, 4, 16, 32, 32, bound={2, 3})
    assert not holds(Requirement("apart", (1,)), SUM, 4, 32, 16, 32, bound={2, 3})


def test_on_word_is_about_the_listed_pointers():
    assert holds(Requirement("on_word", (1,)), BYTES, 1, 16, 33)
    assert not holds(Requirement("on_word", (1, 2)), BYTES, 1, 16, 33)


@pytest.mark.parametrize(
    ("type", "address", "is_aligned"),
    [("int", 16, True), ("int", 18, False), ("short", 18, True), ("short", 17, False), ("long long", 20, True)],
)
def test_aligned_asks_for_no_more_than_a_word(type, address, is_aligned):
    source = f"void kernel(int n, {type} *a) {{ if (n) *a = 3; }}"
    assert holds(ALIGNED, source, 1, address) == is_aligned
    assert holds(ALIGNED, source, 0, address)


def test_a_packed_field_is_aligned_anywhere():
    assert holds(ALIGNED, "struct __attribute__((packed)) s { int x; }; int kernel(struct s *p) { return p->x; }", 17)


@pytest.mark.parametrize("number", [0, -5, WORD_RANGE[0], WORD_RANGE[0] - 1, WORD_RANGE[-1], WORD_RANGE[-1] + 1, 2**40])
def test_fits_word_of_an_argument_and_of_a_loaded_word(number):
    fits = number in WORD_RANGE
    assert holds(Requirement("fits_word", (0,)), "int kernel(long long n) { return n > 3; }", wrap(number, I64)) == fits
    emit = CfgBuilder(I64)
    emit.leave([emit("load", Arg(0, POINTER), type=I64)])
    in_words = emit.finish(Signature("f", (POINTER,), I64))
    assert holds(Requirement("fits_word"), in_words, 0, words=[wrap(number, I64)]) == fits


@pytest.mark.parametrize("type", [I32, I64])
@pytest.mark.parametrize("opcode", ["add", "sub", "mul", "shl"])
def test_an_overflow_on_the_way_to_an_address_is_seen_exactly(opcode, type):
    """The index is `x op y` less a third argument, which takes it back to 0."""
    emit = CfgBuilder("i8")
    index = emit("sub", emit(opcode, Arg(1, type), Arg(2, type)), Arg(3, type))
    emit.leave([emit.load(emit.element(Arg(0, BYTE_POINTER), index), "i8", 1, 1)])
    function = emit.finish(Signature("f", (BYTE_POINTER, type, type, type), "i8"))
    top = 2 ** (int(type[1:]) - 1)
    root = int(top**0.5)
    numbers = [0, 1, -1, 2, -2, 3, 30, 31, 62, 63, 64, root, root + 1, -root - 1, top // 2, top - 1, -top]
    for x in numbers:
        for y in (y for y in numbers if opcode != "shl" or 0 <= y <= 64):
            exact = {"add": x + y, "sub": x - y, "mul": x * y}[opcode] if opcode != "shl" else x << y
            args = [wrap(number, type) for number in (x, y, exact)]
            assert holds(NO_OVERFLOW, function, 16, *args) == (signed(args[2], type) == exact), (x, y)


def test_a_wide_index_must_fit_a_word():
    emit = CfgBuilder("i8")
    emit.leave([emit.load(emit.element(Arg(0, BYTE_POINTER), Arg(1, I64)), "i8", 1, 1)])
    function = emit.finish(Signature("f", (BYTE_POINTER, I64), "i8"))
    assert holds(NO_OVERFLOW, function, 16, wrap(-3, I64))
    assert not holds(NO_OVERFLOW, function, 16, 2**32 + 3)
    assert not holds(NO_OVERFLOW, function, 16, 3, steps=MOST_STEPS)


def test_a_counter_that_wraps_before_its_loop_ends_overflows():
    source = "void kernel(unsigned i, unsigned end, unsigned *a) { for (; i != end; i++) a[i & 7] ^= i; }"
    assert holds(NO_OVERFLOW, source, 5, 15, 16)
    assert not holds(NO_OVERFLOW, source, 2**31 - 5, 2**31 + 5, 16)


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < 9; i++) { x = x * 2654435761u + i; a[x & 7]++; } return x;",
        "for (int i = 0; i < 9; i++) { x = x * 2654435761u + i; a[x % 7]++; } return x;",
        "for (int i = 0; i < 9; i++) { x = x * 2654435761u + 1; a[(unsigned char)x / 8]++; } return x;",
        "for (int i = 0; i < 99; i++) { x = x * 2654435761u + a[i & 7]; if (x == 5) return i; } return 0;",
        "while (x > 1u << 28) x = 3 * x + 1; return x;",
    ],
)
def test_what_is_neither_an_index_nor_a_counter_may_wrap(body):
    assert holds(NO_OVERFLOW, f"unsigned kernel(unsigned x, unsigned *a) {{ {body} }}", 2**31 - 1, 16)


def test_a_byte_that_is_said_to_begin_a_word_is_read_from_where_it_really_is():
    text = """define i32 @kernel(ptr %p) {
      %byte = load i8, ptr %p, align 4
      %word = zext i8 %byte to i32
      ret i32 %word
    }"""
    result = mapper.map_kernel(text, "4x4", format="ll", relax=["on_word"], workers=1)
    run = result.run("&memory+3B", memory=[0x04030201])
    assert run.value == 4
    assert list(run.failed_requirements) == [str(ALIGNED)]
