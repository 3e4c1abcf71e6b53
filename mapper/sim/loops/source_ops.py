"""The ops that only a kernel's source has, compiled: accesses that count bytes, and assertions."""

from mapper.ir.types import WORD_BYTES
from mapper.sim.loops.arithmetic import Word, wrapped
from mapper.sim.loops.firing import address, row_of
from mapper.sim.loops.kinds import Kind
from mapper.sim.loops.records import NONE, Datapath
from mapper.support.jit import Table, inlined, lesser


@inlined
def _read(words: Table, row: int, start: int, count: int) -> Word:
    """Read up to 8 bytes, which begin `start` bytes after the beginning of the word in `row`."""
    value, done = 0, 0
    while done < count:
        byte = (start + done) % WORD_BYTES
        taken = lesser(WORD_BYTES - byte, count - done)
        value |= wrapped(words[row + (start + done) // WORD_BYTES].word >> 8 * byte, 8 * taken) << 8 * done
        done += taken
    return value


@inlined
def _write(words: Table, row: int, start: int, count: int, value: Word) -> None:
    """Write up to 8 bytes where `_read` would find them."""
    done = 0
    while done < count:
        byte = (start + done) % WORD_BYTES
        taken = lesser(WORD_BYTES - byte, count - done)
        held, mask = words[row + (start + done) // WORD_BYTES], wrapped(-1, 8 * taken) << 8 * byte
        held.word = wrapped(held.word & ~mask | value >> 8 * done << 8 * byte & mask, 8 * WORD_BYTES)
        held.high, held.float_bits = 0, 0
        done += taken


@inlined
def fire_source_op(path: Datapath, op: Table) -> bool:
    """Fire the op as `fire` does any other. At a fault, do nothing and give False."""
    operand, result = path.cells[op.a], path.cells[op.result]
    if op.kind == Kind.ASSERT:
        return bool(operand.word != 0 or not operand.valid)
    place, size = address(path, op), int(op.size)
    if place == NONE or not operand.valid:
        result.word, result.high, result.valid = 0, 0, 0
        return True
    first, start = place // WORD_BYTES, place % WORD_BYTES
    row, further = row_of(path.spans, first), (start + size - 1) // WORD_BYTES
    if row == NONE or (further and row_of(path.spans, first + further) != row + further):
        return False
    if op.kind == Kind.LOAD_BYTES:
        low = wrapped(_read(path.words, row, start, lesser(size, 8)), lesser(op.to, 64))
        high = wrapped(_read(path.words, row, start + 8, size - 8), op.to - 64) if op.to > 64 else 0
        result.word, result.high, result.valid = low, high, 1
    else:
        _write(path.words, row, start, lesser(size, 8), operand.word)
        _write(path.words, row, start + 8, size - 8, operand.high if op.to > 64 else 0)
        if row > 0 and path.words[row - 1].float_bits == 64:  # this was the high half of a double
            path.words[row - 1].float_bits = 0
        if start == 0:
            path.words[row].float_bits = op.float_bits
    op.fired += 1
    return True
