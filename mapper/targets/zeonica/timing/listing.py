"""A program as Zeonica reads it: each tile has the groups that the file lists, and some opcodes have older names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mapper.ir.mapping import Tile
from mapper.ir.opcodes import is_access
from mapper.ir.program import Group, Instruction, Program
from mapper.sim.decode import Action, action_of, naming_instruction
from mapper.sim.wiring import Slots
from mapper.support import limits
from mapper.support.errors import InputError, SimulationError
from mapper.targets.zeonica.ops import ZEONICA

ROUTER = "ROUTER"

_WAITS = {"LD": "LDW", "ST": "STW"}  # the op that awaits the reply to each request
_REPLY = "$999999"  # a register that no tile has
_PRIVATE = {"LDD": "LOAD", "STD": "STORE"}
# The opcode that mapper emits in place of each of Zeonica's older ones.
_OLDER = {"CMP_EXPORT": "ICMP_EQ", "LT_EX": "ICMP_SLT", "RET": "RETURN_VALUE", "LD": "LOAD", "ST": "STORE"}
_OLDER |= _PRIVATE | {"PHI_CONST": "MOV"}
_PRIVATE_BASE, _PRIVATE_WORDS = 2**31, 1024  # Zeonica's shared memory ends before that word
_PRIVATE_SPACE = 2**17  # the distance between the first addresses of two private memories


def grid_of(program: Program) -> list[Tile]:
    """List all tiles of the array, in the order in which Zeonica's benches start them."""
    if outside := [tile for tile in program.tiles if min(tile) < 0]:
        raise InputError(f"tile {outside[0]} lies outside the array")
    columns = max(program.columns, *(tile.x + 1 for tile in program.tiles), 1)
    rows = max(program.rows, *(tile.y + 1 for tile in program.tiles), 1)
    limits.enforce("the array's side", max(columns, rows), limits.ARRAY_SIDE)
    return [Tile(x, y) for x in range(columns) for y in range(rows)]


def listed(program: Program, arguments: Sequence[int], is_shared: bool) -> dict[Tile, Slots]:
    """Give the actions of each tile of the array, by group."""
    for tile, groups in program.tiles.items():
        _refuse_open_requests(tile, groups)
    return {
        tile: [_actions(tile, group, arguments, is_shared) for group in program.tiles.get(tile, ())]
        for tile in grid_of(program)
    }


def is_split(group: Group) -> bool:
    """Say whether a group sends a request through the Router port, for whose reply the next group waits."""
    return any(ROUTER in each.targets for each in group.instructions)


def private_words(program: Program, is_shared: bool) -> Iterator[int]:
    """Give the addresses that stand for the private memories which the program uses."""
    for base in {_private_base(tile, each, is_shared) for tile, each in program.instructions()} - {0}:
        yield from range(base, base + _PRIVATE_WORDS)


def schedule_of(groups: Sequence[Group], ii: int) -> tuple[list[int], int]:
    """Give the slot of each of a tile's groups, and their period. Without a schedule, they follow each other."""
    slots = [group.slot for group in groups]
    if slots and 0 <= slots[0] <= slots[-1] < ii and slots == sorted(set(slots)):
        return slots, ii
    return list(range(len(slots))), max(len(slots), ii)


def _private_base(tile: Tile, each: Instruction, is_shared: bool) -> int:
    """Give the first address of the private memory that an instruction accesses, or 0 if it accesses none.

    A tile has two memories of its own, one in the tile and one behind the Router port. Here they lie far apart.
    """
    is_behind = ROUTER in each.targets and not is_shared
    if not is_behind and each.opcode not in _PRIVATE:
        return 0
    number = 2 * (tile.x * limits.ARRAY_SIDE + tile.y) + (1 if is_behind else 0)
    return _PRIVATE_BASE + number * _PRIVATE_SPACE


def _refuse_open_requests(tile: Tile, groups: Sequence[Group]) -> None:
    """Refuse a request through the Router port whose reply the next group does not await.

    Here a tile is held until the reply comes, which agrees with Zeonica only if it has nothing else to do.
    """
    requests = [[each for each in group.instructions if ROUTER in each.targets] for group in groups]
    waits = [[each for each in group.instructions if ROUTER in each.sources] for group in groups]
    for sent, awaited in zip([[], *requests], [*waits, []], strict=True):
        is_answered = len(sent) == 1 and [each.opcode for each in awaited] == [_WAITS.get(sent[0].opcode)]
        if (sent or awaited) and not is_answered:
            with naming_instruction(tile, (sent or awaited)[0]):
                raise SimulationError("the Router port needs one LD or ST, and its LDW or STW in the next group")


def _actions(tile: Tile, group: Group, arguments: Sequence[int], is_shared: bool) -> list[Action]:
    actions: list[Action] = []
    for each in group.instructions:
        with naming_instruction(tile, each):
            if each.opcode == "PHI_CONST" and len(each.sources) != 2:
                raise SimulationError(f"it cannot have {len(each.sources)} sources")
            action = action_of(tile, _plain(each), ZEONICA, arguments, None, None)
            action = replace(action, offset=_private_base(tile, each, is_shared), is_blind=ROUTER in each.targets)
            actions.append(replace(action, is_const_phi=each.opcode == "PHI_CONST"))
            shared_accesses = [x for x in actions if x.op and is_access(x.op) and not x.offset]
            if is_shared and len(shared_accesses) > 1:
                raise SimulationError("its group has another access, and Zeonica would make only the last")
    return actions


def _plain(each: Instruction) -> Instruction:
    """Rewrite an instruction in the opcodes that mapper emits. A request to the Router port has its address first."""
    if ROUTER in each.sources:
        return replace(each, opcode="MOV", sources=(_REPLY,))
    if ROUTER in each.targets:
        each = replace(each, sources=each.sources[::-1], targets=(_REPLY,) if each.opcode == "LD" else ())
    return replace(each, opcode=_OLDER.get(each.opcode, each.opcode))
