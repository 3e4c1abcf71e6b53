"""The inner loop of a reference run: blocks of ops, each of which chooses the next."""

from mapper.sim.loops.firing import fire
from mapper.sim.loops.kinds import Kind
from mapper.sim.loops.probing import probe
from mapper.sim.loops.records import NONE, Datapath, Footprints, Stop
from mapper.sim.loops.source_ops import fire_source_op
from mapper.support.jit import Table, entry


@entry
def walk(path: Datapath, blocks: Table, walks: Table, footprints: Footprints, until: int) -> int:
    """Run until `until` steps have been made in all, and give a Stop.

    A block with no successor returns. After ASKS, the next call goes on from the walk's `op`.
    """
    at = walks[0]
    while True:
        block = blocks[at.block]
        if at.op == NONE:
            if at.steps + block.steps > until:
                return Stop.PAUSED.value
            at.steps += block.steps
        for index in range(max(at.op, block.ops), block.ops_end):
            op, is_done = path.ops[index], True
            if op.kind <= Kind.UNCOMPILED:
                is_done = fire(path, op, at.steps == 1)
            elif op.kind <= Kind.ASSERT:
                is_done = fire_source_op(path, op)
            else:
                probe(path, footprints, op)
            if not is_done:
                at.op = index
                return Stop.ASKS.value
        at.op = NONE
        test = path.cells[block.test]
        following = block.then if (test.word if block.tests_word else test.valid) else block.otherwise
        if following == NONE:
            return Stop.RETURNED.value
        at.block = following
