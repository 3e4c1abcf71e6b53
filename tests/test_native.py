"""The sandbox in which an original runs. These tests use none of mapper's reading of it."""

import math
import struct

import pytest

from mapper.ir.ops import Image, Signature
from mapper.ir.original import Global, Original
from mapper.ir.types import BYTE_POINTER, F32, F64, I32, I64, POINTER, VOID, from_float, to_float
from mapper.result.storage.originals import original_from_2
from mapper.sim.native import run_native, undefined_bits
from mapper.sim.native_errors import NativeFailure, NativeImpossible
from tools.fuzz.native import optimised_ir

I686, X86_64 = "i686-linux-gnu", "x86_64-linux-gnu"
TRIPLES = [I686, X86_64, "arm64-apple-macos", "riscv32", "riscv64", "armv7-linux-gnueabihf", "wasm32"]
START = 4  # the byte address of the data that a test gives


def words_of(data):
    padded = data + bytes(-len(data) % 4)
    return dict(enumerate(struct.unpack(f"<{len(padded) // 4}I", padded), START // 4))


def call_of(text, arguments=(), data=b"", result=I32, triple=X86_64, level=2, placed=(), image=Image()):  # noqa: B008
    """The arguments of `run_native` for C or LLVM IR. The sandbox takes the parameters' types from the IR."""
    ir = text if "define " in text else optimised_ir(text, "-g", level=level, triple=triple)
    signature = Signature("kernel", (I32,) * len(arguments), result, image)
    memory = words_of(data) | dict(enumerate(image.words, image.base))
    return Original(ir, tuple(placed)), signature, arguments, memory


def natively(*args, **options):
    return run_native(*call_of(*args, **options))


@pytest.mark.parametrize("triple", TRIPLES)
def test_structs_and_pointers_lie_as_on_the_machine_that_the_ir_is_for(triple):
    text = """struct node { char tag; double weight; struct node *next; };
    double kernel(struct node *at) { double sum = 0; for (; at; at = at->next) sum += at[0].weight; return sum; }"""
    layout = "<b3xdI" if triple == I686 else "<b7xdQ"
    first = struct.pack(layout, 1, 2.5, 8 + 24).ljust(24, b"\0")
    run = natively(text, [8], bytes(4) + first + struct.pack(layout, 2, 4.0, 0), F64, triple, level=0)
    assert to_float(run.word, F64) == 6.5


@pytest.mark.parametrize("triple", [I686, X86_64])
def test_pointers_may_overlap_and_need_no_alignment(triple):
    text = "short *kernel(short *a, char *c) { a[0] = 0x0708; c[1] += 1; return a + 1; }"
    run = natively(text, [5, 5], bytes([1, 2, 3, 4]), BYTE_POINTER, triple)
    assert (run.word, run.memory) == (7, words_of(bytes([1, 8, 8, 4])))


@pytest.mark.parametrize(("type", "value"), [("signed char", 2**32 - 2), ("unsigned short", 2**16 - 2), ("_Bool", 1)])
def test_a_narrow_result_is_extended_as_its_type_says(type, value):
    assert natively(f"{type} kernel(int x) {{ return -x; }}", [2]).word == value


GLOBALS = """short table[3] = {4, -5, 6}; _Thread_local short *middle = table + 1;
int kernel(int i) { int local[2] = {i, 7}; table[0] = local[i]; return *middle; }"""


def test_globals_have_the_compilers_values_at_mappers_addresses_and_local_arrays_are_left_out():
    placed, image = [Global("table", 400, 6), Global("middle", 408, 4)], Image(100, (0, 0, 0, 0, 0))
    call = call_of(GLOBALS, [1], triple=I686, level=0, placed=placed, image=image)
    run = run_native(*call)
    assert (run.word, run.memory) == (2**32 - 5, {100: 0xFFFB0007, 101: 6, 102: 402})
    assert run_native(*call[:3], call[3] | {100: 9 << 16}).word == 9


def test_a_global_that_was_given_too_little_room_is_a_failure():
    with pytest.raises(NativeFailure, match="table has 6 bytes, but the program gives it 4"):
        natively(GLOBALS, [1], placed=[Global("table", 400, 4)])


def test_the_stack_lies_clear_of_data_at_any_address():
    text = "int kernel(int *a) { volatile char local[100000] = {0}; return *a + local[5]; }"
    original, signature, _, _ = call_of(text, [0])
    for place in (0, 2**22 - 1, 2**22, 2**23 - 100):
        run = run_native(original, signature, [4 * place], {place: 7})
        assert (run.word, run.memory) == (7, {place: 7})


@pytest.mark.parametrize("triple", TRIPLES)
@pytest.mark.parametrize(("type", "letter"), [("float", "f"), ("double", "d")])
def test_a_complex_product_recovers_an_infinity(triple, type, letter):
    text = f"void kernel(_Complex {type} *z) {{ z[0] *= z[1]; }}"
    data = bytes(4) + struct.pack(f"<4{letter}", math.inf, math.nan, 2, -3)
    after = bytes(4) + struct.pack(f"<4{letter}", math.inf, -math.inf, 2, -3)
    assert natively(text, [8], data, VOID, triple).memory == words_of(after)


def test_integers_of_128_bits():
    text = """void kernel(__int128 *v, int by) { __int128 a = v[0], b = v[1];
    v[0] = a * b; v[1] = a / b; v[2] = a >> by; v[3] = (unsigned __int128)a >> by;
    v[4] = b << by; v[5] = (double)a; }"""
    a, b = -(3**75), 7**25
    for by in (0, 5, 64, 100):
        before, after = [a, b, 0, 0, 0, 0], [a * b, -(-a // b), a >> by, a % 2**128 >> by, b << by, int(float(a))]
        data, want = (bytes(12) + b"".join((n % 2**128).to_bytes(16, "little") for n in row) for row in (before, after))
        assert natively(text, [16, by], data, VOID).memory == words_of(want)


@pytest.mark.parametrize("triple", [I686, X86_64])
@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("lroundf(x)", -3),
        ("llrint(x)", -2),
        ("round(x)", -3),
        ("fmod(x, 2)", -0.5),
        ('fmaxf(x, __builtin_nanf(""))', -2.5),
        ("ldexpf(x, 3)", -20),
        ("fma(x, x, x)", 3.75),
        ("pow(x, 3)", -15.625),
        ("powi(x, (int)-x)", 6.25),
    ],
)
def test_the_maths_library_is_there(triple, call, value):
    run = natively(
        f"double kernel(float x) {{ return __builtin_{call}; }}", [from_float(-2.5, F32)], b"", F64, triple, 0
    )
    assert to_float(run.word, F64) == value


def test_the_functions_on_memory_are_there():
    text = """void *memmove(void *, const void *, unsigned long); unsigned long strlen(const char *);
    int kernel(char *c) { memmove(c + 1, c, strlen(c)); return __builtin_memcmp(c, c + 1, strlen(c) - 1) < 0; }"""
    run = natively(text, [START], b"abc\0\0", level=0)
    assert (run.word, run.memory) == (1, words_of(b"aabc\0"))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("int kernel(int *a) { return a[1 << 28]; }", NativeFailure, "crashes: out of bounds memory access"),
        ("int kernel(int *a) { return 1 / *a + 7 / *a; }", NativeFailure, "crashes: integer divide by zero"),
        ("int kernel(volatile int *a) { while (!*a); return 0; }", NativeFailure, "not returned after 4,000,000 instr"),
        ("int kernel(int *a) { return kernel(a) ^ kernel(a + *a) * 3; }", NativeFailure, "the kernel crashes"),
        ("_Noreturn void panic(void); int kernel(int *a) { if (!*a) panic(); return 0; }", NativeFailure, "'panic'"),
        ("int system(int *); int kernel(int *a) { return system(a) + 1; }", NativeImpossible, "calls 'system', which"),
        ("float sinf(int *); int kernel(int *a) { return sinf(a); }", NativeImpossible, "calls 'sinf', which"),
        ('int kernel(int *a) { __asm__("nop"); return 0; }', NativeImpossible, "it has assembly code"),
        pytest.param(
            "char big[1L << 33]; int kernel(int *a) { return big[*a]++; }",
            NativeImpossible,
            "sandbox",
            marks=pytest.mark.long,
        ),
        ("define i32 @kernel(ptr %a) { nonsense }", NativeImpossible, "cannot be compiled for the sandbox"),
        ("define i32 @other(ptr %a) { ret i32 0 }", NativeImpossible, "does not define 'kernel'"),
        ('target datalayout = "E"\ndefine i32 @kernel(ptr %a) { ret i32 0 }', NativeImpossible, "big-endian"),
    ],
)
def test_a_native_run_that_fails_says_why(text, error, message):
    with pytest.raises(error, match=message):
        run_native(*call_of(text, [START], bytes(4)), seconds=0.001)


def test_assembly_cannot_bring_a_file_into_the_sandbox(tmp_path):
    (tmp_path / "file").write_bytes(b"text")
    directives = f".section .data.held,\\22\\22,@\\0Aheld: .incbin \\22{tmp_path / 'file'}\\22\\0A.size held, 4"
    body = "@held = external global i32\ndefine i32 @kernel() { %s %%v = load i32, ptr @held\n ret i32 %%v }"
    assert natively(f'module asm "{directives}"\n{body % ""}').word == 0
    with pytest.raises(NativeImpossible, match="it has assembly code"):
        natively(body % f'call void asm sideeffect "{directives}", ""()\n')
    assert natively(body % 'call void asm sideeffect "", "~{memory}"()\n').word == 0


def test_words_that_look_like_keywords_stay_in_strings():
    text = 'int kernel(int i) { return " undef, fastcc #1 !dbg !2 asm \\"x\\" Z"[i]; }'
    assert natively(text, [34]).word == ord("Z")


@pytest.mark.parametrize(
    ("text", "level", "masks"),
    [
        ("struct s { char a; short b; }; void kernel(struct s *p) { struct s t; t.a = t.b = 1; *p = t; }", 0, 0xFF00),
        ("struct s { int a : 3; }; void kernel(struct s *p) { struct s t; t.a = 1; *p = t; }", 0, 0xFFFFFFF8),
        ("void kernel(int **p) { int local; *p = &local; }", 0, 0xFFFFFFFF),
        ("static void f(void) {} void kernel(void (**p)(void)) { *p = f; }", 2, 0xFFFF),
        ("define void @kernel(ptr %p) { store i8 undef, ptr %p\n ret void }", 2, 0xFF),
        ("void kernel(int *p) { int local[2] = {1, 2}; *p = local[*p] + (&local[1] - local); }", 0, 0),
    ],
)
def test_the_bits_that_the_source_does_not_define_are_found(text, level, masks):
    found = undefined_bits(*call_of(text, [START], bytes(8), VOID, I686, level))
    assert found.memory == ({1: masks} if masks else {})


WORD, BYTE = {"size": 4}, {"size": 1}


def struct_of(size, *elements):
    return {"size": size, "fields": [{"offset": 4 * n, "count": 1, "element": x} for n, x in enumerate(elements)]}


@pytest.mark.parametrize(
    ("element", "is_padded"),
    [
        (WORD, False),
        (struct_of(12, WORD, struct_of(8, WORD, WORD)), False),
        (BYTE, True),
        ({"size": 8}, True),
        ({"size": 4, "is_pointer": True}, True),
        (struct_of(8, WORD, BYTE), True),
        (struct_of(16, WORD, WORD), True),
    ],
)
def test_an_older_original_is_padded_unless_all_its_data_are_words(element, is_padded):
    assert original_from_2({"text": "", "pointees": [None, element]})["is_padded"] == is_padded
    variable = {"name": "t", "address": 512, "count": 3, "element": element}
    assert original_from_2({"text": "ir", "pointees": [], "globals": [variable]}) == {
        "text": "ir",
        "globals": [{"name": "t", "address": 2048, "size": 3 * element["size"]}],
        "is_padded": is_padded,
    }


def test_the_pointers_of_an_older_result_count_words():
    ir = optimised_ir("int *kernel(int *a, long long i) { a[i] = 9; return a + i; }")
    signature = Signature("kernel", (POINTER, I64), POINTER)
    run = run_native(Original(ir), signature, [1, 1], {1: 0, 2: 0})
    assert (run.word, run.memory) == (2, {1: 0, 2: 9})
    with pytest.raises(NativeImpossible, match="older format"):
        run_native(Original(ir, is_padded=True), signature, [1, 1], {1: 0, 2: 0})
