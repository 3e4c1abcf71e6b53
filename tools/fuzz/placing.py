"""Random bytes for a kernel's arrays, and random places for them."""

import numpy as np

from mapper.ir.types import WORD_BYTES

# How the arrays of a case lie, and how often. Those that lie "off words" are aligned only as their own types demand.
STYLES = {"apart": 8, "off words": 4, "unaligned": 2, "overlapping": 3, "overlapping, unaligned": 1}

_SLACK = 48  # bytes by which an array may be moved


class Placing:
    """The memory of one run, which grows as arrays are added. Word 0 stays free, since it is the null pointer."""

    def __init__(self, generator, style):
        self.random, self.style = generator, style
        self.numbers = np.random.default_rng(generator.getrandbits(32))
        self.data = bytearray(16)

    def add(self, data, offset=0):
        """Put these bytes behind all others, `offset` bytes after a multiple of 16, and give their address."""
        self.data += self.numbers.bytes(-len(self.data) % 16 + offset)
        self.data += data
        return len(self.data) - len(data)

    def arrays(self, shapes):
        """Add arrays of integers, each given by its size and its alignment in bytes, and give their addresses."""
        shared = None
        if "overlapping" in self.style:
            shared = self.add(self._integers(max(size for size, _ in shapes) + _SLACK, self.random.choice([1, 2, 4])))
        addresses = []
        for size, align in shapes:
            if shared and self.random.random() < 0.8:
                addresses.append(shared + self._step(align) * self.random.choice([0, 0, 1, 1, 2, 3, 4, 5]))
            else:
                addresses.append(self.add(self._integers(size, align), self._offset(align)))
        return addresses

    def write(self, address, value, size):
        self.data[address : address + size] = value.to_bytes(size, "little")

    def words(self):
        data = bytes(self.data) + self.numbers.bytes(-len(self.data) % WORD_BYTES)
        return dict(enumerate(np.frombuffer(data, "<u4")[1:].tolist(), 1))

    def _step(self, align):
        return 1 if "unaligned" in self.style else align

    def _offset(self, align):
        if self.style == "apart":
            return max(align, WORD_BYTES) * self.random.randrange(4)
        return self._step(align) * self.random.randrange(4)

    def _integers(self, size, width):
        """Any bytes, or else small numbers, on which comparisons for equality come out both ways."""
        limit = self.random.choice([4, 100, None, None])
        if limit is None:
            return self.numbers.bytes(size)
        return self.numbers.integers(-limit, limit, size // width + 1).astype(f"<i{width}").tobytes()[:size]
