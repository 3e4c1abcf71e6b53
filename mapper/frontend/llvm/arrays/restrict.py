"""Find the arrays that `restrict` keeps apart from all others for the whole of a kernel's run.

C promises this: while the block that declares a `restrict` pointer runs, whatever is written and is reached through
that pointer is reached in no other way. The block is the whole kernel for its parameters, for the members of structs
that those lead to, and for the variables of its outermost block. It is not for a global, of which the caller may have
passed a copy. `blocks.py` deals with the smaller blocks.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from mapper.frontend.llvm.arrays.loaded import Holder
from mapper.frontend.llvm.arrays.tracing import Tracer
from mapper.frontend.llvm.debug import tag_of
from mapper.frontend.llvm.debug_types import DebugTypes
from mapper.frontend.llvm.listing import GLOBAL, LOCAL, NAME, Definition, Listing
from mapper.ir.cfg import Function
from mapper.ir.declared import Interface, Pointer
from mapper.ir.marks import array_name
from mapper.ir.ops import Arg, Const, Operand
from mapper.ir.types import WORD_BYTES

ASSIGNMENT = "mapper.restrict."  # with a variable's name, the function that each value assigned to it passes through


def with_assignments_shown(listing: Listing, kernel: str) -> str | None:
    """Give the module with a call at each assignment to such a variable, or None if there is no such variable.

    The calls survive when LLVM turns variables into values, and then become marks.
    """
    function = next(each for each in listing.functions.values() if each.name == kernel)
    text, declarations = function.text, ""
    for slot, tag in restrict_variables(listing, function):
        variable = listing.debug.node(tag)
        if variable.get("scope") != tag_of(function.head, "dbg") or "arg" in variable:
            continue
        callee = f'@"{ASSIGNMENT}{variable.get("name", "")}"'

        def shown(store: re.Match[str], callee: str = callee) -> str:
            value = f"%mapper.assigned.{store.start()}.{len(store.string)}"
            return f"  {value} = call ptr {callee}(ptr {store[1]})\n  store ptr {value}{store[2]}"

        text = re.sub(rf"(?m)^  store ptr (.*)(, ptr {re.escape(slot)},)", shown, text)
        declarations += f"declare ptr {callee}(ptr)\n"
    return listing.text.replace(function.text, f"{text}\n{declarations}") if declarations else None


def restrict_variables(listing: Listing, function: Definition) -> Iterator[tuple[str, str]]:
    """Give the slot and the debug tag of each `restrict` variable of a function that can be followed.

    Its address must not be taken, and it must not be pointed elsewhere later on.
    """
    if "DW_TAG_restrict_type" not in listing.text:
        return
    types = DebugTypes(listing.debug)
    for slot, tag in re.findall(rf"#dbg_declare\(ptr (%{NAME}), (!\d+),", function.text):
        if types.is_restrict(listing.debug.node(tag).get("type", "")):
            own = re.escape(slot)
            plain_use = rf"{own} = alloca ptr|(\S+ = load ptr|store ptr (?!{own},).*), ptr {own},"
            uses = (each for each in function.instructions if slot in LOCAL.findall(each))
            if all(re.match(plain_use, each) for each in uses) and not _is_pointed_elsewhere(slot, function):
                yield slot, tag


def _is_pointed_elsewhere(slot: str, function: Definition) -> bool:
    """Say whether a variable does more than step on, once the straight code that declares it has ended.

    C's promise would cover all its values at once. But code that swaps two buffers, or that chooses a row in each
    iteration, means it only for one value at a time.
    """
    own = re.escape(slot)
    for block in re.split(rf"(?m)^{NAME}:", function.text):
        stepped = set(re.findall(rf"(%{NAME}) = load ptr, ptr {own},", block))
        for result, pointer in re.findall(rf"(%{NAME}) = getelementptr .*?, ptr (%{NAME}),", block):
            if pointer in stepped:
                stepped.add(result)
        assigned = re.findall(rf"(?m)^  store ptr (.*), ptr {own},", block)
        if f"#dbg_declare(ptr {slot}," not in block and not stepped.issuperset(assigned):
            return True
    return False


def restricted_parameters(head: str, interface: Interface) -> Iterator[str]:
    texts = (*Definition(GLOBAL.findall(head)[0], head).parameters, *[""] * len(interface.parameters))
    for index, (type, text) in enumerate(zip(interface.parameters, texts, strict=False)):
        if (isinstance(type, Pointer) and type.is_restrict) or re.match(r'ptr[^"%]* noalias ', text):
            yield f"%arg{index}"


def restricted_members(marked: Collection[Holder]) -> Iterator[str]:
    """Give those of the loaded pointers that are `restrict`, and are sure to be loaded under no other name.

    `a->y` and `b->y` are one pointer if `a` equals `b`, and a `float **` may point to any.
    """
    members = Counter(holder.member for holder in marked if not holder.table)
    for holder in marked:
        is_alone = members[holder.member] == 1 and (None not in members or len(members) == 1)
        if holder.is_restrict and is_alone and not _is_behind_a_global(holder):
            yield holder.name


def _is_behind_a_global(holder: Holder) -> bool:
    return holder.table is not None or (holder.parent is not None and _is_behind_a_global(holder.parent))


def kept_apart(function: Function, restricted: set[str], loaded: Collection[str]) -> frozenset[str]:
    """Leave out the arrays for which the promise falls short of `apart`. `loaded` names those of loaded pointers.

    The promise is about bytes, so two arrays with narrow stores may still share a word. And a pointer that is stored
    may come back under another name.
    """
    tracer = Tracer(function, stops={op.id for op in function.ops if op.opcode == "in_array"})

    def names(pointer: Operand, with_underlying: bool) -> Iterator[str]:
        for root in (source.root for source in tracer.sources(pointer)):
            if mark := tracer.made(root, "in_array"):
                yield array_name(mark)
                if with_underlying and mark.operands[0] not in followed:
                    followed.add(mark.operands[0])
                    yield from names(mark.operands[0], with_underlying)
            else:
                yield f"%arg{root.index}" if isinstance(root, Arg) else root.symbol if isinstance(root, Const) else ""

    followed: set[Operand] = set()
    stores = [op for op in tracer.accesses if op.opcode == "store"]
    narrow = [op.operands[-1] for op in stores if op.size % WORD_BYTES or op.align < WORD_BYTES]
    suspects = narrow if len({name for each in narrow for name in names(each, False)}) > 1 else []
    if loaded:
        subtracted = {x for op in function.ops if op.opcode == "sub" for x in op.operands}
        casts = (op for op in function.ops if op.opcode == "cast_bitcast" and op.ref not in subtracted)
        suspects += filter(None, (tracer.pointer_in(op.operands[0]) for op in (*stores, *casts)))
    return frozenset(restricted - {name for each in suspects for name in names(each, True)})
