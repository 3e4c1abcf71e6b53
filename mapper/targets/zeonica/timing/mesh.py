"""The tables that Zeonica's timing adds to a wiring. The host is one more node, at the far end of every edge's link."""

from collections.abc import Sequence

import numpy as np

from mapper.ir.mapping import Tile
from mapper.ir.program import Program
from mapper.machine.array import DIRECTIONS
from mapper.sim.decode import Link
from mapper.sim.loops.records import NONE, Fabric, table
from mapper.sim.wiring import Wiring
from mapper.support.errors import SimulationError
from mapper.targets.backend import Feeds
from mapper.targets.zeonica.device import DRAM, UNDELAYED, Device
from mapper.targets.zeonica.timing import records
from mapper.targets.zeonica.timing.listing import ROUTER, is_split, schedule_of
from mapper.targets.zeonica.timing.records import ROUND_TRIP, Mesh

HOST = Tile(-2, -2)
COLLECTED = 65_000  # the tokens that the host takes from one link; then that link fills

_SIDES = ("NORTH", "EAST", "SOUTH", "WEST", "NORTHEAST", "NORTHWEST", "SOUTHEAST", "SOUTHWEST")  # in serving order
_STRAIGHT = 4  # the sides before this one are not diagonal
_SIDE_OF = {DIRECTIONS[name]: number for number, name in enumerate(_SIDES)}
_HOST_DEPTH = 1


def port_name(tile: Tile, other: Tile) -> str:
    """Name the port of `tile` that faces `other`, as in `0,1:WEST`."""
    return f"{tile.x},{tile.y}:{_SIDES[_side(tile, other)]}"


def mesh_of(wiring: Wiring, fabric: Fabric, programs: Sequence[Program], device: Device, feeds: Feeds) -> Mesh:
    """Build the tables for these programs on this device, and put the host's words on their links."""
    rows = _Rows(device, feeds, len(fabric.groups))
    for program, links, configuration in zip(programs, wiring.links, fabric.configurations, strict=True):
        cores = {wiring.tiles[core][0]: core for core in range(configuration["cores"], configuration["cores_end"])}
        rows.add_wires(links, cores)
        for tile, core in cores.items():
            rows.add_node(tile, program, links, cores, int(fabric.cores[core]["groups"]))
        for link in links.keys() & feeds.keys():
            ring = fabric.tokens[fabric.links[links[link]]["first"] :][: len(feeds[link])]
            ring["word"], ring["valid"] = feeds[link], 1
    memory = device.memory
    banking = []
    if memory:
        times = {"latency": memory.latency, "busy": 1 if device.is_ideal else memory.latency}
        banking.append(times | {"interleave": memory.interleave, "is_ideal": device.is_ideal})
    return Mesh(
        table(rows.nodes, records.NODE),
        table(rows.wires, records.WIRE),
        table(rows.steps, records.STEP),
        table(rows.delays, records.DELAY),
        table(rows.ports, records.PORT),
        np.zeros(2 * len(rows.nodes) + 1, records.EVENT),  # each may be due in this cycle and in the next
        np.zeros(2 * len(rows.wires) + 1, records.EVENT),
        np.zeros(memory.banks if memory else 0, records.BANK),
        table(banking, records.BANKING),
    )


def _side(tile: Tile, other: Tile) -> int:
    side = _SIDE_OF.get((other.x - tile.x, other.y - tile.y))
    if side is None:
        raise SimulationError(f"Zeonica has no link between the tiles {tile} and {other}, which are not neighbours")
    return side


class _Rows:
    """The rows of the tables, while they are gathered."""

    def __init__(self, device: Device, feeds: Feeds, groups: int) -> None:
        self.device, self.feeds = device, feeds
        self.nodes: list[dict[str, int]] = []
        self.wires: list[dict[str, int]] = []
        self.steps: list[dict[str, int]] = [{}] * groups
        self.delays: list[dict[str, int]] = []
        self.ports: list[dict[str, int]] = []

    def add_wires(self, links: dict[Link, int], cores: dict[Tile, int]) -> None:
        """Add a wire for each link. A connection's first end is the host, or else the earlier tile, row by row."""
        for (source, target), number in links.items():
            is_fed, is_collected = source not in cores, target not in cores
            if _side(source, target) >= _STRAIGHT and (is_fed or is_collected):
                raise SimulationError(f"the link {source} -> {target} leaves the array diagonally, which stops Zeonica")
            back = links.get((target, source), NONE)
            is_first = is_fed or (not is_collected and (source.y, source.x) < (target.y, target.x))
            self.wires.append(
                {"source": cores.get(source, cores[HOST]), "target": cores.get(target, cores[HOST])}
                | {"ready_room": COLLECTED if is_collected else 1, "fed": len(self.feeds.get((source, target), ()))}
                | {"incoming_room": _HOST_DEPTH if is_collected else self.device.incoming}
                | {"outgoing_room": _HOST_DEPTH if is_fed else self.device.outgoing}
                | {"connection": number if is_first or back == NONE else back}
                | {"first": number if is_first else back, "second": back if is_first else number}
            )

    def add_node(
        self, tile: Tile, program: Program, links: dict[Link, int], cores: dict[Tile, int], first: int
    ) -> None:
        """Add a tile or the host with its ports, and a step for each of its groups, from the row `first` on."""
        groups = program.tiles.get(tile, ())
        times, period = schedule_of(groups, program.ii)
        node = {"steps": len(groups), "period": period, "is_host": tile == HOST}
        node["inward"] = len(self.ports)
        self.ports += [{"wire": links[link]} for link in _links_into(tile, links, cores)]
        node["outward"] = len(self.ports)
        self.ports += [{"wire": links[link]} for link in _links_from(tile, links, cores)]
        self.nodes.append(node | {"ports_end": len(self.ports)})
        latencies = self.device.latencies
        for number, (group, time) in enumerate(zip(groups, times, strict=True), first):
            delays = [
                {"since": each.skip, "cycles": 0 if each.opcode in UNDELAYED else latencies.of(each.opcode)}
                for each in group.instructions
            ]
            if is_split(group) and not self.device.memory:
                since = min(each.skip for each in group.instructions if ROUTER in each.targets)
                delays = [{"since": since, "cycles": DRAM.latency + ROUND_TRIP}]
            start = len(self.delays)
            if any(each["cycles"] > 1 for each in delays):
                self.delays += delays
            self.steps[number] = {
                "time": time,
                "delays": start,
                "delays_end": len(self.delays),
                "is_split": is_split(group),
            }


def _links_into(tile: Tile, links: dict[Link, int], cores: dict[Tile, int]) -> list[Link]:
    """List the links that end at a tile or the host, in the order in which it serves them."""
    if tile == HOST:
        leaving = [(source, target) for source, target in links if target not in cores]
        return sorted(leaving, key=lambda link: (_side(link[0], link[1]), link))
    return [(other, tile) for other in _neighbours(tile) if (other, tile) in links]


def _links_from(tile: Tile, links: dict[Link, int], cores: dict[Tile, int]) -> list[Link]:
    """List the links that start at a tile or the host, in the order in which it serves them."""
    if tile == HOST:
        entering = [(source, target) for source, target in links if source not in cores]
        return sorted(entering, key=lambda link: (_side(link[1], link[0]), link))
    return [(tile, other) for other in _neighbours(tile) if (tile, other) in links]


def _neighbours(tile: Tile) -> list[Tile]:
    return [Tile(tile.x + x, tile.y + y) for x, y in _SIDE_OF]
