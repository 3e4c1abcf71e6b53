"""The counters of a kernel or a hyperblock. Its body runs once for each point of their nest."""

from xdsl.ir import Attribute, Block, Operation, SSAValue

from mapper.frontend.mlir.operations import attributes_of, counted, definer, integer_of, only_result, text_of
from mapper.support import limits
from mapper.support.errors import InputError

FOLDED = ("lower_bound_value", "upper_bound_value", "step_value")
ATTRIBUTES = (*FOLDED, "counter_id", "counter_type")
DRIVEN = ("neura.kernel", "taskflow.hyperblock")

Level = list[Operation]  # the counters that count it: the kernel's, its task's, or both
Nest = list[Level]


def bounds(counter: Operation) -> list[SSAValue | Attribute]:
    """Give a counter's lower bound, upper bound and step."""
    only_result(counter)
    if counter.name == "taskflow.counter":
        operands = list(counter.operands)  # an inner counter has its parent first
        return list(counted(counter, operands[1:] if len(operands) > 3 else operands, 3))
    attributes = attributes_of(counter)
    routed = iter(counted(counter, list(counter.operands), sum(key not in attributes for key in FOLDED), "bounds"))
    return [attributes[key] if key in attributes else next(routed) for key in FOLDED]


def chain(counter: Operation) -> list[Operation]:
    """List a task's counter after its ancestors."""
    found = [counter]
    while len(found[0].operands) > 3:
        if not (parent := definer(found[0].operands[0], "taskflow.counter")):
            raise InputError("the parent of a taskflow.counter is a taskflow.counter")
        found.insert(0, parent)
        limits.enforce("the nesting of loops", len(found), limits.NESTING)
    return found


def hyperblock_nest(op: Operation) -> Nest:
    chains = [chain(counter) for value in op.operands if (counter := definer(value, "taskflow.counter"))]
    longest = max(chains, key=len, default=[])
    if any(each != longest[: len(each)] for each in chains):
        raise InputError("the counters of a hyperblock must lie in one nest")
    if longest:
        others = (each for each in _neighbours(op, *DRIVEN) if each is not op)
        roots = (chain(x)[0] for each in others for value in each.operands if (x := definer(value, "taskflow.counter")))
        if longest[0] in roots:
            raise InputError("two hyperblocks share a counter, so the order of their iterations is lost")
    return [[counter] for counter in longest]


def kernel_nests(kernel: Operation, body: Block) -> list[Nest]:
    """Give a kernel's nest, or several if Neura has fused tasks. A level that it does not use is only in its task."""
    own = _own_nests([op for op in body.ops if op.name == "neura.counter"])
    chains = [chain(counter) for counter in _neighbours(kernel, "taskflow.counter")]
    parents = {counter for each in chains for counter in each[:-1]}
    chains = [each for each in chains if each[-1] not in parents]
    if len(_neighbours(kernel, *DRIVEN)) != 1 or len(chains) != max(len(own), 1):
        return [[[counter] for counter in nest] for nest in own]
    return [_merged(nest, tasks) for nest, tasks in zip(own or [[]], chains, strict=True)]


def _neighbours(op: Operation, *names: str) -> list[Operation]:
    return [each for each in op.parent.ops if each.name in names] if op.parent else []


def _id(counter: Operation, otherwise: int = 0) -> int:
    given = integer_of(counter, "counter_id")
    return otherwise if given is None else given


def _own_nests(counters: list[Operation]) -> list[list[Operation]]:
    leaves = [each for each in counters if text_of(each, "counter_type") == "leaf"]
    if len(leaves) < 2 and len({_id(each) for each in counters}) == len(counters):
        return [sorted(counters, key=_id)] if counters else []
    nests: list[list[Operation]] = []
    for counter in counters:
        if not nests or _id(counter) <= _id(nests[-1][-1]) or text_of(nests[-1][-1], "counter_type") == "leaf":
            nests.append([])
        nests[-1].append(counter)
    return nests


def _merged(own: list[Operation], tasks: list[Operation]) -> Nest:
    """Pair a kernel's counters with those of its task by their ids, if these agree."""
    levels = {_id(counter, position): [counter] for position, counter in enumerate(tasks)}
    if len(levels) < len(tasks) or any(_id(counter) not in levels for counter in own):
        return [[counter] for counter in own or tasks]
    for counter in own:
        levels[_id(counter)].insert(0, counter)
    return list(levels.values())
