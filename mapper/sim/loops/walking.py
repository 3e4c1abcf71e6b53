"""The inner loop of a reference run: blocks of ops, each of which chooses the next."""

from mapper.sim.loops.firing import fire
from mapper.sim.loops.records import NONE, Datapath, Stop
from mapper.support.jit import Table, entry


@entry
def walk(path: Datapath, blocks: Table, walks: Table, until: int) -> int:
    """Up to `until` steps in all. A block with no successor returns, and `op` is where a block is taken up again."""
    at = walks[0]
    while True:
        block = blocks[at.block]
        if at.op == NONE:
            if at.steps + block.steps > until:
                return Stop.PAUSED.value
            at.steps += block.steps
        for index in range(max(at.op, block.ops), block.ops_end):
            if not fire(path, path.ops[index], at.steps == 1):
                at.op = index
                return Stop.ASKS.value
        at.op = NONE
        test = path.cells[block.test]
        following = block.then if (test.word if block.tests_word else test.valid) else block.otherwise
        if following == NONE:
            return Stop.RETURNED.value
        at.block = following
