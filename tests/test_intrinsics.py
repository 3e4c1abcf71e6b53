"""Every intrinsic and library function that is known, against the same LLVM IR run natively."""

import itertools
import math
import platform
import random

import pytest

import mapper
from mapper.frontend.llvm import intrinsics
from mapper.frontend.llvm.mathematics import MATHEMATICS, ROUNDINGS
from mapper.ir.opcodes import LIBRARY
from tests.native import assert_agrees, integers, kernel_text, pattern, width_of
from tests.support import code_of, long, mapped, opcodes

SOME_WIDTHS = (1, 6, 17, 32, 48, 64, 65, 128)
WIDTHS = [*SOME_WIDTHS, *long(*(width for width in range(1, 129) if width not in SOME_WIDTHS))]
FLOATS = {"float": "f32", "double": "f64"}

# By an intrinsic's name: its arguments and its result. T is the type under test, and %d an amount below its width.
ON_INTEGERS = {
    **dict.fromkeys(("abs", "ctlz", "cttz"), ("T %a, i1 false", "T")),
    **dict.fromkeys(("bswap", "bitreverse", "ctpop"), ("T %a", "T")),
    **dict.fromkeys(("smin", "smax", "umin", "umax"), ("T %a, T %b", "T")),
    **dict.fromkeys(("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "expect"), ("T %a, T %b", "T")),
    **dict.fromkeys(("ushl.sat", "sshl.sat"), ("T %a, T %d", "T")),
    **dict.fromkeys(("fshl", "fshr"), ("T %a, T %b, T %c", "T")),
    **dict.fromkeys(("scmp", "ucmp"), ("T %a, T %b", "i2")),
    **{f"{x}{op}.with.overflow": ("T %a, T %b", "{ T, i1 }") for x in "su" for op in ("add", "sub", "mul")},
}
ROUNDED = ("fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint", "sqrt")
EXTREMES = {"minimum": "fminimum", "maximum": "fmaximum", "minimumnum": "fminimum_num", "maximumnum": "fmaximum_num"}
APPROXIMATE = ("exp", "log", "pow", "sin", "cos", "tanh")
UNKNOWN_TO_MAPPER = {"fma": 3, "atan2": 2} | dict.fromkeys(
    ("exp2", "exp10", "log2", "log10", "tan", "asin", "acos", "atan", "sinh", "cosh"), 1
)
# Each makes the i32 %r0, if it has a result.
HINTS = {
    "lifetime.start": "%p = alloca i32\ncall void @llvm.lifetime.start.p0(ptr %p)",
    "lifetime.end": "%p = alloca i32\ncall void @llvm.lifetime.end.p0(ptr %p)",
    "invariant.start": "%p = call ptr @llvm.invariant.start.p0(i64 4, ptr %row)",
    "invariant.end": "%p = call ptr @llvm.invariant.start.p0(i64 4, ptr %row)\n"
    "call void @llvm.invariant.end.p0(ptr %p, i64 4, ptr %row)",
    "stacksave": "%p = call ptr @llvm.stacksave.p0()",
    "stackrestore": "%p = call ptr @llvm.stacksave.p0()\ncall void @llvm.stackrestore.p0(ptr %p)",
    "experimental.noalias.scope.decl": "call void @llvm.experimental.noalias.scope.decl(metadata !0)\n"
    "!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}",
    "var.annotation": "call void @llvm.var.annotation.p0.p0(ptr %row, ptr null, ptr null, i32 0, ptr null)",
    "pseudoprobe": "call void @llvm.pseudoprobe(i64 1, i64 1, i32 0, i64 -1)",
    "fake.use": "call void (...) @llvm.fake.use(i32 %a)",
    "assume": 'call void @llvm.assume(i1 true) [ "align"(ptr %row, i64 1) ]',
    "donothing": "call void @llvm.donothing()",
    "sideeffect": "call void @llvm.sideeffect()",
    "prefetch": "call void @llvm.prefetch.p0(ptr %row, i32 0, i32 3, i32 1)",
    "expect.with.probability": "%r0 = call i32 @llvm.expect.with.probability.i32(i32 %a, i32 1, double 0.5)",
    "annotation": "%r0 = call i32 @llvm.annotation.i32.p0(i32 %a, ptr null, ptr null, i32 0)",
    "ptr.annotation": "%p = call ptr @llvm.ptr.annotation.p0.p0(ptr %row, ptr null, ptr null, i32 0, ptr null)\n"
    "%r0 = load i32, ptr %p",
    "launder.invariant.group": "%p = call ptr @llvm.launder.invariant.group.p0(ptr %row)\n%r0 = load i32, ptr %p",
    "strip.invariant.group": "%p = call ptr @llvm.strip.invariant.group.p0(ptr %row)\n%r0 = load i32, ptr %p",
    "ptrmask": "%q = getelementptr i8, ptr %row, i32 7\n%p = call ptr @llvm.ptrmask.p0.i64(ptr %q, i64 -8)\n"
    "%r0 = load i32, ptr %p",
    "is.constant": "%p = call i1 @llvm.is.constant.i32(i32 %a)\n%q = call i1 @llvm.is.constant.i32(i32 5)\n"
    "%x = select i1 %p, i32 1, i32 2\n%r0 = select i1 %q, i32 %x, i32 3",
    "objectsize": "%p = call i32 @llvm.objectsize.i32.p0(ptr %in, i1 false, i1 true, i1 false)\n"
    "%q = call i32 @llvm.objectsize.i32.p0(ptr %in, i1 true, i1 true, i1 false)\n%r0 = sub i32 %p, %q",
}
# These have a test of their own below.
OTHERS = ("fptosi.sat", "fptoui.sat", "is.fpclass", "powi", "ldexp", "fmuladd", "copysign", "minnum", "maxnum")
OTHERS += ("lround", "llround", "lrint", "llrint", "threadlocal.address")


def test_every_known_name_has_a_case():
    tables = ("IGNORED", "TRANSPARENT", "INTRINSICS", "OVERFLOWS", "CONVERSIONS", "LIBRARY_NAMES")
    known = {name for table in tables for name in getattr(intrinsics, table)}
    assert known == {*ON_INTEGERS, *ROUNDED, *EXTREMES, *APPROXIMATE, *UNKNOWN_TO_MAPPER, *HINTS, *OTHERS}
    assert {*MATHEMATICS, *ROUNDINGS} <= {
        intrinsics.LIBRARY_NAMES[name] for name in known & {*intrinsics.LIBRARY_NAMES}
    }
    assert {*APPROXIMATE, "sqrt"} == set(LIBRARY)


def call(number, name, arguments, result):
    """The line that makes %r<number>. LLVM declares an intrinsic itself, and adds the types to its name."""
    line = f"%r{number} = call {result} @{name}({arguments})"
    types = ", ".join(argument.split()[0] for argument in arguments.split(", "))
    return line if name.startswith("llvm.") else f"{line}\ndeclare {result} @{name}({types})"


def in_library(name, type):
    return f"{name}f" if type == "float" else name


def floats(type):
    """The patterns at which some function changes its way, with their neighbours and with both signs."""
    numbers = [0.0, 0.5, 1.0, 1.5, 2.5, 0.3, 100.7, math.inf, 2.0**-126, 2.0**-130, 2.0**127, 8388607.5]
    numbers += [2.0**power for power in (5, 6, 16, 17, 23, 24, 31, 32, 47, 48, 52, 63, 64, 65)]
    if type == "double":
        numbers += [2.0**-1022, 2.0**1023, 2.0**128, 2.0**52 - 0.5]
    sign = 1 << width_of(type) - 1
    sizes = {(pattern(number, type) + step) % sign for number in numbers for step in (-1, 0, 1)}
    sizes |= {pattern(math.nan, type) % sign + step for step in (-1, 0)}
    return [size + each for size in sorted(sizes) for each in (0, sign)]


def few_floats(type):
    largest = 3e38 if type == "float" else 1e308
    return [pattern(x, type) for x in (0.0, -0.0, 1.5, -0.3, 1e-40, largest, math.inf, -math.inf, math.nan)]


@pytest.mark.parametrize("width", WIDTHS)
def test_intrinsics_on_integers(width):
    type, draw = f"i{width}", random.Random(width)
    pairs = itertools.product(integers(width), repeat=2)
    rows = [(a, b, draw.choice([0, width, a, b]), draw.randrange(width)) for a, b in pairs]
    for name, (arguments, result) in ON_INTEGERS.items():
        if name == "bswap" and width % 16:
            continue
        arguments, result = arguments.replace("T", type), result.replace("T", type)
        if result.startswith("{"):
            fields = [f"%r{n} = extractvalue {result} %r9, {n}" for n in range(2)]
            body, results = "\n".join([call(9, f"llvm.{name}", arguments, result), *fields]), [type, "i1"]
        else:
            body, results = call(0, f"llvm.{name}", arguments, result), [result]
        assert_agrees(body, [type] * 4, results, rows)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("type", FLOATS)
def test_saturating_casts(type, width):
    whole = f"i{width}"
    near = [pattern(2.0**power, type) + step for power in {width - 1, min(width, 127)} for step in (-1, 0, 1)]
    rows = [(x,) for x in (*floats(type), *near, *(x + (1 << width_of(type) - 1) for x in near))]
    lines = [call(n, f"llvm.{name}.sat", f"{type} %a", whole) for n, name in enumerate(("fptosi", "fptoui"))]
    assert_agrees("\n".join(lines), [type], [whole] * 2, rows)


@pytest.mark.parametrize("type", FLOATS)
@pytest.mark.parametrize("name", [*ROUNDED, "copysign", "minnum", "maxnum", *EXTREMES])
def test_exact_functions_on_floats(name, type):
    """Each as an intrinsic and by its name in the library, which the machine's own library may lack."""
    count = 1 if name in ROUNDED else 2
    rows = [(x,) for x in floats(type)] if count == 1 else list(itertools.product(few_floats(type), repeat=2))
    if name in ("minnum", "maxnum"):  # C and LLVM's back ends allow either of two zeros
        rows = [row for row in rows if set(row) != {pattern(0.0, type), pattern(-0.0, type)}]
    arguments = ", ".join(f"{type} %{each}" for each in "ab"[:count])
    function = in_library({"minnum": "fmin", "maxnum": "fmax", **EXTREMES}.get(name, name), type)
    first, second = (call(n, f"llvm.{name}", arguments, type) for n in range(2))
    body = f"{first}\n{call(1, function, arguments, type)}"
    assert_agrees(body, [type] * count, [type] * 2, rows, native_body=f"{first}\n{second}")


@pytest.mark.parametrize("name", APPROXIMATE)
def test_library_ops_give_what_the_c_library_gives(name):
    arguments = "double %a, double %b" if name == "pow" else "double %a"
    body = f"{call(0, f'llvm.{name}', arguments, 'double')}\n{call(1, name, arguments, 'double')}"
    assert_agrees(body, ["double"] * 2, ["double"] * 2, list(itertools.product(few_floats("double"), repeat=2)))


@pytest.mark.parametrize("type", FLOATS)
@pytest.mark.parametrize("whole", ["i32", "i64"])
def test_rounding_to_integers(type, whole):
    limit, sign = pattern(2.0 ** (width_of(whole) - 2), type), 1 << width_of(type) - 1
    names = [f"llvm.{name}" for name in ("lround", "lrint")] + [in_library(x, type) for x in ("lround", "lrint")]
    if whole == "i64":
        names += [name.replace(".l", ".ll") if "." in name else f"l{name}" for name in names]
    body = "\n".join(call(n, name, f"{type} %a", whole) for n, name in enumerate(names))
    assert_agrees(body, [type], [whole] * len(names), [(x,) for x in floats(type) if x % sign <= limit])


@pytest.mark.parametrize("type", FLOATS)
def test_classes_of_floats(type):
    masks = [
        0,
        1023,
        3,
        504,
        516,
        264,
        96,
        144,
        *(1 << n for n in range(10)),
        *random.Random(0).sample(range(1024), 12),
    ]
    body = "\n".join(call(n, "llvm.is.fpclass", f"{type} %a, i32 {mask}", "i1") for n, mask in enumerate(masks))
    assert_agrees(body, [type], ["i1"] * len(masks), [(x,) for x in floats(type)])


@pytest.mark.parametrize("type", FLOATS)
def test_powers_and_unfused_products(type):
    exponents = (0, 1, 2, 3, 7, 22, -1, -5, -(2**31))
    lines = [call(n, "llvm.powi", f"{type} %a, i32 {exponent}", type) for n, exponent in enumerate(exponents)]
    lines.append(call(len(lines), "llvm.fmuladd", f"{type} %a, {type} %a, {type} -1.0", type))
    assert_agrees("\n".join(lines), [type], [type] * len(lines), [(x,) for x in floats(type)])


@pytest.mark.parametrize("type", FLOATS)
def test_scaling_by_a_power_of_two(type):
    most, digits = (127, 24) if type == "float" else (1023, 53)
    sizes = [0, 3, most - 2, most, most + digits - 2, 2 * most, 2 * most + digits - 2, 3 * most, 2**31 - 2]
    exponents = {sign * (size + step) % 2**32 for size in sizes for step in (-1, 0, 1) for sign in (1, -1)}
    names = ["llvm.ldexp", in_library("ldexp", type), in_library("scalbn", type)]
    lines = [call(n, name, f"{type} %a, i32 %b", type) for n, name in enumerate(names)]
    lines += [call(n, names[1], f"{type} %a, i32 {exponent}", type) for n, exponent in ((3, 5), (4, -most - 9))]
    assert_agrees("\n".join(lines), [type, "i32"], [type] * 5, list(itertools.product(floats(type), exponents)))


def test_absolute_values_from_the_library():
    functions = [("abs", "i32 %a"), ("labs", "i64 %b"), ("llabs", "i64 %b"), ("imaxabs", "i64 %b")]
    body = "\n".join(call(n, name, argument, argument[:3]) for n, (name, argument) in enumerate(functions))
    rows = [(a, b) for a, b in zip(integers(32), integers(64), strict=True) if a != 2**31]
    assert_agrees(body, ["i32", "i64"], ["i32", "i64", "i64", "i64"], rows)


@pytest.mark.parametrize("name", HINTS)
def test_hints(name):
    body = HINTS[name] if "%r0" in HINTS[name] else f"{HINTS[name]}\n%r0 = add i32 %a, 1"
    assert_agrees(body, ["i32"], ["i32"], [(5,), (2**31,)])


def test_a_thread_has_its_variables_as_globals():
    text = "static _Thread_local int counts[2] = {4, 5};\nint kernel(int n) { return ++counts[n] + counts[1]; }"
    assert mapped(text, opt_level=0).run(0).value == 10


def complex_product(type, form):
    """Lines that call the helper as one machine does, and leave the parts in %r0 and %r1."""
    name, arguments = "__mulsc3" if type == "float" else "__muldc3", ", ".join(f"{type} %{x}" for x in "abcd")
    if form == "void":
        lines = [f"call void @{name}(ptr %answers, {arguments})\ndeclare void @{name}(ptr, {', '.join([type] * 4)})"]
        lines += [f"%p{n} = getelementptr {type}, ptr %answers, i32 {n}" for n in range(2)]
        lines += [f"%r{n} = load {type}, ptr %p{n}" for n in range(2)]
        return "\n".join([*lines, f"store {type} 0.0, ptr %p1"])
    lines = [call(9, name, arguments, form)]
    if form == "i64":
        lines += [f"%s{n} = lshr i64 %r9, {32 * n}\n%t{n} = trunc i64 %s{n} to i32" for n in range(2)]
        return "\n".join([*lines, *(f"%r{n} = bitcast i32 %t{n} to float" for n in range(2))])
    if form.startswith("<"):
        return "\n".join([*lines, *(f"%r{n} = extractelement {form} %r9, i64 {n}" for n in range(2))])
    return "\n".join([*lines, *(f"%r{n} = extractvalue {form} %r9, {n}" for n in range(2))])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the native call is written for x86-64")
@pytest.mark.parametrize(
    ("type", "form"),
    [
        ("float", "i64"),
        ("float", "void"),
        ("float", "[2 x float]"),
        ("float", "<2 x float>"),
        ("double", "void"),
        ("double", "{ double, double }"),
    ],
)
def test_complex_products_recover_infinities(type, form):
    native = complex_product(type, "<2 x float>" if type == "float" else "{ double, double }")
    rows = list(itertools.product(few_floats(type), repeat=4))
    assert_agrees(complex_product(type, form), [type] * 4, [type] * 2, rows, native_body=native)


@pytest.mark.parametrize("name", UNKNOWN_TO_MAPPER)
def test_an_inexact_function_needs_an_op_of_the_array(name):
    body = call(0, f"llvm.{name}", ", ".join(["float %a"] * UNKNOWN_TO_MAPPER[name]), "float")
    text = kernel_text(body, ["float"], ["float"])
    assert f"call_{name}f" in opcodes(code_of(text, "ll"))
    with pytest.raises(mapper.InputError, match=f"external function '{name}f' cannot be mapped"):
        mapped(text, format="ll")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            '%r0 = call float @llvm.experimental.constrained.fadd.f32(float %a, float %a, metadata !"round.upward", '
            'metadata !"fpexcept.strict")',
            "the intrinsic 'llvm.experimental.constrained.fadd.f32' cannot",
        ),
        ("call void (i64, i32, ...) @llvm.experimental.stackmap(i64 0, i32 0)", "'llvm.experimental.stackmap' cannot"),
        ("call void @llvm.assumed(i32 %b)\ndeclare void @llvm.assumed(i32)", "the intrinsic 'llvm.assumed' cannot"),
        ("call void @llvm.set.rounding(i32 %b)", "the intrinsic 'llvm.set.rounding' cannot"),
        ("%r0 = call float @llvm.powi.f32.i32(float %a, i32 %b)", "'llvm.powi' can be mapped only with a constant"),
        ('%r0 = call float @llvm.fabs.f32(float %a) [ "tag"(i32 %b) ]', "'llvm.fabs.f32' with an operand bundle"),
        ('call void asm sideeffect "nop", ""()', "inline assembly cannot"),
        (call(9, "__divsc3", ", ".join(["float %a"] * 4), "i64"), "a complex quotient .'__divsc3'. cannot"),
        (call(9, "__mulsc3", ", ".join(["float %a"] * 4), "i32"), "a complex product .'__mulsc3'. that returns i32"),
    ],
    ids=itertools.count(),
)
def test_what_is_not_known_exactly_is_refused_by_name(line, cause):
    body = line if "%r0" in line else f"{line}\n%r0 = fneg float %a"
    with pytest.raises(mapper.InputError, match=rf"^\d+: .*{cause}"):
        code_of(kernel_text(body, ["float", "i32"], ["float"]), "ll")
