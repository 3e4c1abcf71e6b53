"""The two ways in which a native run gives no result."""

from mapper.support.errors import MapperError, SimulationError


class NativeImpossible(MapperError):
    """This kernel, or these arguments, cannot be run in the sandbox. The text says why."""


class NativeFailure(SimulationError):
    """The original itself crashed, or did not return."""
