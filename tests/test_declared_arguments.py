"""Arguments and results follow the types that the source declares."""

import struct
from dataclasses import replace

import numpy as np
import pytest

import mapper
from mapper.ir.types import ADDRESSABLE_WORDS
from mapper.run.arguments import typed_layout
from mapper.sim.inputs import parse_arguments
from tests.support import mapped

RECORDS = """
struct record { unsigned char kind; int value; float weight; };
unsigned kernel(int n, struct record *r) {
  for (int i = 0; i < n; i++) { r[i].value += r[i].kind; r[i].weight *= 2; }
  return -n;
}"""
LAYER = """
struct layer { int n; const short *weight; unsigned *out; };
void kernel(struct layer *layer) { for (int i = 0; i < layer->n; i++) layer->out[i] = layer->weight[i]; }"""
LIST = """
struct node { int value; struct node *next; };
int kernel(struct node *at, int n) { int sum = 0; for (; at && n--; at = at->next) sum += at->value; return sum; }"""
BYTES = "int kernel(void *p, int i) { return ((unsigned char *)p)[i]; }"
COPY = "void kernel(int n, const char *from, char *to) { for (int i = 0; i < n; i++) to[i] = from[i] + 1; }"

_RESULTS = {}


def quick(source, format="c", **options):
    key = source, repr(options)
    if key not in _RESULTS:
        _RESULTS[key] = mapped(source, format=format, opt_level=0, time_limit=10, **options)
    return _RESULTS[key]


def run(source, *args, format="c", **named):
    outcome = quick(source, format).run(*args, **named)
    assert outcome.differences == ()
    return outcome


def spelt(source, line, format="c", **keywords):
    args, named = parse_arguments(line)
    return run(source, *args, format=format, named=named, **keywords)


def bytes_of(source, line, format="c"):
    """The bytes of the first argument, as they are laid out."""
    layout = typed_layout(quick(source, format), parse_arguments(line)[0], None)
    return b"".join(layout.memory[place].to_bytes(4, "little") for place in layout.arrays[0].places)


def test_structs_come_back_in_the_form_that_they_were_given_in():
    after = [{"kind": 200, "value": 195, "weight": 3.0}, {"kind": 0, "value": 7, "weight": 0.0}]
    assert run(RECORDS, 2, [{"kind": 200, "value": -5, "weight": 1.5}, {"value": 7}]).arrays[1] == after
    assert spelt(RECORDS, "2 [{200;-5;1.5}, {value=7}]").arrays[1] == after
    assert spelt(RECORDS, "1 {200;weight=1.5;value=-5}").arrays[1] == after[0]
    assert run(RECORDS, 2, [200, -5, 1.5, 0, 7, 0]).arrays[1] == [200, 195, 3.0, 0, 7, 0.0]
    assert run(RECORDS, 1, [(200, -5, 2)]).arrays[1] == [[200, 195, 4.0]]


def test_a_struct_may_be_given_as_its_words():
    one_and_a_half, three = struct.unpack("<2i", struct.pack("<2f", 1.5, 3))
    outcome = run(RECORDS, 1, [1, 2, one_and_a_half])
    assert outcome.arrays[1] == [1, 3, three]
    assert any("bit patterns" in note for note in outcome.notes)


def test_a_structured_array_is_matched_by_name_and_keeps_its_type():
    given = np.array([(1.5, 200, -5)], [("weight", "f8"), ("kind", "i8"), ("value", "i2")])
    after = run(RECORDS, 1, given).arrays[1]
    assert (after.dtype, after.tolist(), given.tolist()) == (given.dtype, [(3.0, 200, 195)], [(1.5, 200, -5)])
    assert run(RECORDS, 1, np.array([(200, -5, 1.5)], "u1,i1,f4")).arrays[1].tolist() == [(200, 195, 3.0)]


def test_arguments_are_given_by_name():
    assert run(RECORDS, r=[1, 2, 3], n=1).arrays[1] == [1, 3, 6.0]
    assert run(RECORDS, [1, 2, 3], n=1).arrays[1] == [1, 3, 6.0]
    assert spelt(RECORDS, "r={1;2;3} arg0=1").arrays[1]["value"] == 3


def test_unsigned_values_are_not_negative():
    assert run(RECORDS, 1, {}).value == 2**32 - 1
    assert spelt(LAYER, "{2;[-1,3];[0,0]}").arrays[0] == {"n": 2, "weight": [-1, 3], "out": [2**32 - 1, 3]}
    after = run(LAYER, {"n": 1, "weight": np.array([-2]), "out": np.zeros(1, np.int32)}).arrays[0]
    assert after["out"].tolist() == [2**32 - 2]


def test_lists_and_rings_are_written_with_braces_and_addresses():
    assert spelt(LIST, "{5;{-7;{11;0}}} 9").value == 9
    assert run(LIST, {"value": 1, "next": {"value": 2, "next": None}}, 9).value == 3
    ring = spelt(LIST, "[{1;&at[1]},{10;&at}] 5")
    assert (ring.value, ring.arrays[0]) == (23, [{"value": 1, "next": "&at[1]"}, {"value": 10, "next": "&at[0]"}])


def test_a_pointer_that_has_moved_is_shown_beside_its_array():
    source = "struct out { char *at, *end; }; int kernel(struct out *o) { *o->at++ = 7; return o->end - o->at; }"
    outcome = spelt(source, "{[0,0,0];&o.at[3]}")
    assert (outcome.value, outcome.arrays[0]) == (2, {"at": {"now": "&o.at[1]", "given": [7, 0, 0]}, "end": "&o.at[3]"})


def test_a_table_of_pointers_takes_rows_of_any_length():
    source = "int kernel(short **rows) { return rows[1][0] += rows[0][1]; }"
    assert spelt(source, "[[1,2],[30]]").arrays[0] == [[1, 2], [32]]
    assert spelt(source, "[int[2]:4..4,i16[2]:1..1]").arrays[0] == [[4, 4], [5, 1]]


@pytest.mark.parametrize(
    ("declaration", "line", "expected"),
    [
        ("struct s { char a; short b; double c; }", "{1;-2;0.5}", struct.pack("<bxh4xd", 1, -2, 0.5)),
        ("struct s { char a; short b; double c; }", "[1,-2,0.5]", struct.pack("<bxh4xd", 1, -2, 0.5)),
        ("struct __attribute__((packed)) s { char a; int b; }", "[1,2,3,4]", struct.pack("<bibi2x", 1, 2, 3, 4)),
        ("struct s { unsigned a : 3; int b : 7; char c; }", "{5;-1;9}", struct.pack("<Hbx", 5 | 127 << 3, 9)),
        ("struct s { unsigned a : 3; int b : 7; char c; }", "[1021,9]", struct.pack("<Hbx", 1021, 9)),
        ("struct s { char a; union { float f; char c[4]; }; }", "{1;c=[2,3]}", bytes([1, 0, 0, 0, 2, 3, 0, 0])),
        ("struct s { char a; union { float f; char c[4]; }; }", "{1;{2}}", struct.pack("<b3xf", 1, 2)),
        ("struct s { short n; short tail[]; }", "{3;[4,5,6]}", struct.pack("<4h", 3, 4, 5, 6)),
        ("struct s { short n; short tail[]; }", "[3,4,5,6]", struct.pack("<4h", 3, 4, 5, 6)),
        ("struct s { enum { A, B = 7 } e; _Bool b; }", "{B;true}", struct.pack("<ib3x", 7, 1)),
        ("struct s { float _Complex z; char m[2][2]; }", "{[1,2];[[3,4],[5,6]]}", struct.pack("<2f4b", *range(1, 7))),
    ],
)
def test_bytes_lie_as_the_compiler_lays_them(declaration, line, expected):
    assert bytes_of(f"{declaration}; int kernel(struct s *p) {{ return *(char *)p; }}", line) == expected


def test_members_of_base_classes_are_fields_and_a_vtable_is_not():
    source = """
    struct Pos { int x, y; };
    struct Shape { virtual int area() const { return 0; } int w; };
    struct Box : Pos, Shape { int h; };
    int kernel(Box &b) { return b.x + 10 * b.y + 100 * b.w + 1000 * b.h; }"""
    outcome = spelt(source, "{1;2;3;4}", "cpp")
    assert (outcome.value, outcome.arrays[0]) == (4321, {"x": 1, "y": 2, "w": 3, "h": 4})


def test_a_small_struct_is_given_whole_or_as_its_fields():
    source = "struct span { int n; int *at; }; int kernel(struct span s, int k) { return s.at[s.n] += k; }"
    assert run(source, 1, [5, 6], 10).arrays == {1: [5, 16]}
    assert spelt(source, "s.at=[5,6] s.n=1 k=10").arrays == {1: [5, 16]}
    assert spelt(source, "{1;[5,6]} 10").arrays == {0: {"n": 1, "at": [5, 16]}}
    assert run(source, k=10, s={"n": 0, "at": [5]}).value == 15


def test_a_struct_that_is_returned_is_the_value():
    source = "struct r { unsigned char a; int b[2]; }; struct r kernel(int x) { return (struct r){x, {x, -x}}; }"
    assert run(source, 200).value == {"a": 200, "b": [200, -200]}
    assert run(source, [0, 0, 0], 200).arrays[0] == [200, 200, -200]


def test_complex_numbers_are_given_as_such_or_as_their_parts():
    source = "void kernel(float _Complex *z) { z[0] += z[1]; }"
    assert run(source, [1.0, 2, 3, 4]).arrays[0] == [4, 6, 3, 4]
    assert run(source, [1 + 2j, 3]).arrays[0] == [4 + 2j, 3]
    assert run(source, np.array([1j, 2], np.complex64)).arrays[0].tolist() == [2 + 1j, 2]


def test_a_void_pointer_takes_the_bytes_of_a_sized_kind_and_else_the_type_that_is_read():
    assert spelt(BYTES, "[258,3]:i16 1").value == 1
    assert spelt(BYTES, "i16[2]:258..258 1").value == 1
    assert spelt(BYTES, "[7,9]:u8,i32 4").value == 9
    assert run(BYTES, np.array([258, 3], np.int16), 1).value == 1
    assert run(BYTES, b"ab", 1).arrays[0] == b"ab"
    assert run(BYTES, [5, 6], 1).value == run(BYTES, np.array([5, 6]), 1).value == 6


def test_without_debug_info_a_list_has_the_type_that_is_read():
    source = "define i16 @kernel(ptr %a) {\n%p = getelementptr i16, ptr %a, i32 1\n%v = load i16, ptr %p\nret i16 %v\n}"
    assert run(source, format="ll", a=[1, 300]).value == 300
    assert spelt(source, "[0,0,1,1]:u8", "ll").value == 257


def test_pointers_may_overlap_and_need_not_begin_a_word():
    assert run(COPY, 4, [0] * 6, "&from[1]").arrays[1] == [0, 1, 2, 3, 4, 0]
    assert spelt(COPY, "2 &to+3B [0,0,0,5,6]").arrays[2] == [6, 7, 0, 5, 6]
    assert spelt(COPY, "2 &memory+5B &memory[2]+1B", memory=[0, 0x04030201, -1]).memory[2] == 0xFF0403FF - 2**32


def test_a_returned_pointer_is_a_word_address_where_it_can_be():
    source = "char *kernel(char *p, int i) { return p + i; }"
    assert run(source, 3, 4, memory=[0] * 8).value == 4
    assert run(source, 3, 5, memory=[0] * 8).value == "&memory+17B"


def test_a_pointer_that_walks_below_its_array_does_not_wrap():
    source = """
    struct row { int x[200]; };
    int kernel(struct row *a) { int s = 0; for (struct row *p = a; p >= a; p--) s += p->x[0]; return s; }"""
    assert run(source, {"x": [4]}).value == 4


def test_random_numbers_without_bounds_are_cut_to_fit():
    assert min(spelt(RECORDS, "0 int[300]").arrays[1][::3]) >= 0


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (RECORDS, "1 {256}", "argument r.kind: 256 does not fit in u8"),
        (RECORDS, "1 [1,1.5,1]", "argument r has the type i32, and cannot be 1.5"),
        (RECORDS, "1 int[3]:300..300", "300 does not fit in u8"),
        (RECORDS, "1 {valeu=1}", "no field called 'valeu'.*value"),
        (RECORDS, "1 {1;2;3;4}", "has 3 fields, but 4 values"),
        (RECORDS, "1 {1;kind=2}", "given twice"),
        (RECORDS, "1 [{1},2]", r"argument r\[1\] is a struct, and cannot be 2"),
        (RECORDS, "1 {[1]}", "cannot be an array"),
        (RECORDS, "n=1", r"argument 1 \(r\) is missing"),
        (RECORDS, "1 q=[1]", "no argument is called 'q'"),
        (RECORDS, "1 {1", "expected ';' or '}'"),
        (RECORDS, f"1 {ADDRESSABLE_WORDS}", "addresses go from 0"),
        (COPY, "1 [[1],[2,3]] [0]", "rows of argument from differ"),
        (COPY, "1 [1] &from[2]", "lies outside argument from, whose length is 1"),
        (COPY, "1 &to &from", "not given as an array"),
        (COPY, "1 [1] &from.x", "not a struct"),
        (BYTES, "{1;2} 0", "no struct is declared"),
        (LIST, "{1;" * 100 + "0" + "}" * 100 + " 1", "nesting depth"),
    ],
)
def test_what_does_not_fit_is_refused(source, line, message):
    with pytest.raises(mapper.InputError, match=message):
        spelt(source, line)


def test_a_dict_that_holds_itself_is_refused():
    node = {"value": 1}
    node["next"] = node
    with pytest.raises(mapper.InputError, match="nesting depth"):
        run(LIST, node, 1)


@pytest.mark.parametrize("memory", [{ADDRESSABLE_WORDS: 1}, {ADDRESSABLE_WORDS - 1: 1}, [2**32]])
def test_memory_that_bytes_cannot_address_is_refused(memory):
    with pytest.raises(mapper.InputError, match=r"addresses go|32 bits"):
        run(BYTES, [1], 0, memory=memory)


def test_declared_types_are_stored_with_the_result(tmp_path):
    quick(LIST).save(tmp_path)
    assert mapper.load(tmp_path).interface == quick(LIST).interface
    assert mapper.load(tmp_path).run(at={"value": 3}, n=2).value == 3


def test_a_wide_unsigned_value_is_shown_whole_on_a_target_with_narrow_words():
    result = quick("unsigned long long kernel(int x) { return x; }", target="zeonica")
    assert result.run(-1).value == 2**64 - 1


def test_damaged_types_are_refused():
    result = quick(LIST)
    (node,) = result.interface.structs
    for damage in ({"structs": ()}, {"structs": (replace(node, size=4),)}, {"returned": 7}, {"names": ("at",)}):
        with pytest.raises(mapper.InputError, match="damaged"):
            typed_layout(replace(result, interface=replace(result.interface, **damage)), [{}, 1], None)
