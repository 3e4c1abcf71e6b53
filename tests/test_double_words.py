"""Integers of 65 to 128 bits, which Zeonica holds in four words."""

import itertools
import random

import pytest

import mapper
from mapper.ir.symbols import symbol_words
from mapper.sim.interpret import run_graph
from mapper.targets.zeonica.ops import ZEONICA
from tests.native import assert_agrees, integers, pattern
from tests.support import code_of, everywhere, graph_of, long

WIDTHS = [65, 100, 128, *long(66, 95, 96, 97, 127)]
TESTS = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def rows_of(width):
    """Two operands, and an amount to shift by."""
    amounts = itertools.cycle([0, 1, 31, 32, 33, 63, 64, width - 1])
    return [(a, b, next(amounts)) for a, b in itertools.product(integers(width), repeat=2)]


def operands_from(origin, type):
    """Lines that make %x and %y. The splitter takes short cuts for values that it knows to be small."""
    if origin == "any":
        return f"%x = freeze {type} %a\n%y = freeze {type} %b"
    extension, narrow = origin.split()
    return "\n".join(
        f"%n{new} = trunc {type} %{old} to {narrow}\n%{new} = {extension} {narrow} %n{new} to {type}"
        for old, new in ("ax", "by")
    )


def check(lines, type, rows, **options):
    """Each of `lines` is a result's type and what makes it, or else a line to keep as it is."""
    results = [line for line in lines if isinstance(line, tuple)]
    body = [line for line in lines if isinstance(line, str)]
    body += [f"%r{n} = {text}" for n, (_, text) in enumerate(results)]
    assert_agrees("\n".join(body), [type] * 3, [result for result, _ in results], rows, **options)


@pytest.mark.parametrize("origin", ["any", "sext i64", "zext i64", "sext i20"])
@pytest.mark.parametrize("width", WIDTHS)
def test_arithmetic(width, origin):
    type = f"i{width}"
    lines = [operands_from(origin, type), f"%less = icmp ult {type} %a, %b"]
    lines += [(type, f"{op} {type} %x, %y") for op in ("add", "sub", "mul", "and", "or", "xor")]
    lines += [(type, f"{op} {type} %x, {n}") for op in ("shl", "lshr", "ashr") for n in ("%c", 0, 7, 64, width - 1)]
    lines += [("i1", f"icmp {test} {type} %x, %y") for test in TESTS] + [("i1", f"icmp slt {type} %x, 0")]
    lines += [(type, f"select i1 %less, {type} %x, {type} -5"), ("i40", f"trunc {type} %x to i40")]
    lines += [("float", f"{op} {type} %x to float") for op in ("sitofp", "uitofp")]
    if width < 128:
        lines += [("i128", f"{op} {type} %x to i128") for op in ("sext", "zext")]
    else:
        lines.append(("i70", "trunc i128 %x to i70"))
    check(lines, type, rows_of(width))


@pytest.mark.parametrize("width", WIDTHS)
def test_division_by_small_values_and_powers_of_two(width):
    type, rows = f"i{width}", [row for row in rows_of(width) if row[1] % 2**32 not in (0, 2**32 - 1)]
    lines = [f"%word = trunc {type} %b to i32\n%s = sext i32 %word to {type}\n%u = zext i32 %word to {type}"]
    lines += [(type, f"{op} {type} %a, {by}") for op in ("udiv", "urem") for by in ("%u", 10, 2**40, 2 ** (width - 1))]
    lines += [(type, f"{op} {type} %a, {by}") for op in ("sdiv", "srem") for by in ("%s", -7, 2**40, -(2**64))]
    check(lines, type, rows)


@pytest.mark.parametrize(("origin", "ops"), [("sext i64", ("sdiv", "srem")), ("zext i64", ("udiv", "urem"))])
def test_division_of_values_that_fit_in_64_bits(origin, ops):
    rows = [row for row in rows_of(64) if row[1]]
    check([operands_from(origin, "i128"), *(("i128", f"{op} i128 %x, %y") for op in ops)], "i128", rows)


def test_conversions_to_float_round_once():
    draw = random.Random(0)
    ties = [(2 * draw.getrandbits(23) + 2**24 + 1) << shift for shift in range(30, 103, 3)]
    rows = [(value, -value % 2**128, 0) for tie in ties for value in (tie - 1, tie, tie + 1)]
    check([("float", "uitofp i128 %a to float"), ("float", "sitofp i128 %b to float")], "i128", rows)
    rows = [(pattern(sign * 1.7 * 2.0**power, "float"),) for power in range(-2, 126, 3) for sign in (1, -1)]
    assert_agrees("%r0 = fptosi float %a to i128", ["float"], ["i128"], rows)


@pytest.mark.parametrize("opt_level", [0, 1])
def test_a_loop_carries_both_halves(opt_level):
    body = """br label %inner
        inner:
        %turn = phi i32 [0, %loop], [%following, %inner]
        %x = phi i128 [%a, %loop], [%y, %inner]
        %y = phi i128 [-3, %loop], [%r0, %inner]
        %r0 = add i128 %x, %y
        %following = add i32 %turn, 1
        %again = icmp ult i32 %following, %b
        br i1 %again, label %inner, label %after
        after:"""
    assert_agrees(body, ["i128", "i32"], ["i128"], list(itertools.product(integers(128), (1, 2, 9))), opt_level)


@pytest.mark.parametrize(("sign", "high"), [("unsigned", (2**64 - 3) * (5 << 32) >> 64), ("signed", -1)])
def test_the_high_half_of_a_product_in_c(sign, high):
    text = f"void kernel({sign} long long *a) {{ a[0] = ({sign} __int128)a[0] * a[1] >> 64; }}"
    words = [-3, -1, 0, 5]
    low, upper = everywhere(text, [0], words, unroll=1)[1][:2]
    assert (upper << 32) + low % 2**32 == high


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("void f(__int128 *a) {\n a[0] /= a[1]; }", "this division needs true 128-bit data"),
        ("__int128 f(long long *a) {\n return (__int128)a[0] * a[1]; }", "128-bit data"),
    ],
)
def test_what_cannot_be_split_is_refused(text, cause):
    with pytest.raises(mapper.InputError, match=cause) as refusal:
        graph_of(text, target="zeonica")
    assert refusal.value.line == 2


def test_only_the_low_bits_of_an_argument_exist():
    text = "define i32 @f(i128 %a) {\n %b = OP i128 %a, 70\n %c = trunc i128 %b to i32\n ret i32 %c\n}"
    assert everywhere(text.replace("OP", "add"), [5], format="ll")[0] == 75
    with pytest.raises(mapper.InputError, match="more than the lowest 64 bits of an argument"):
        graph_of(text.replace("OP", "lshr"), "ll", target="zeonica")


def test_a_factor_of_a_subscript_is_not_taken_for_a_small_number():
    text = """define i32 @f(ptr %a, i64 %x, i64 %y) {
        %wide_x = sext i64 %x to i128
        %wide_y = sext i64 %y to i128
        %product = mul i128 %wide_x, %wide_y
        %high = lshr i128 %product, 64
        %index = trunc i128 %high to i64
        %place = getelementptr i32, ptr %a, i64 %index
        %value = load i32, ptr %place
        ret i32 %value }"""
    source = code_of(text, "ll")
    symbols = symbol_words(source.signature.parameters, [0, 2**64 - 2**33, 2**64 - 2**32])
    assert run_graph(graph_of(text, "ll", target="zeonica"), symbols, {0: 7, 1: 8, 2: 9}, 100, ZEONICA.fire) == 9


def test_a_bound_of_a_wide_counter_is_not_taken_for_a_small_number():
    text = """define i32 @f(i64 %n) {
        entry: br label %loop
        loop: %i = phi i128 [0, %entry], [%next, %loop]
        %next = add i128 %i, 4294967296
        %low = trunc i128 %next to i64
        %more = icmp slt i64 %low, %n
        br i1 %more, label %loop, label %exit
        exit: %high = lshr i64 %low, 32
        %turns = trunc i64 %high to i32
        ret i32 %turns }"""
    graph = graph_of(text, "ll", target="zeonica", opt_level=0)
    assert run_graph(graph, symbol_words(["i64"], [3 << 32]), {}, 100, ZEONICA.fire) == 3
