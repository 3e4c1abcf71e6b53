"""A mapping as Neura IR, with `mapping_locs` on every op and every move."""

from collections.abc import Iterator
from itertools import count

from mapper.ir.graph import Graph
from mapper.ir.mapping import Hop, Mapping, Route
from mapper.ir.ops import Op, Ref
from mapper.ir.printer import Named, module, order_attributes, predicated, statement
from mapper.machine.array import Array


def mapped_ir(graph: Graph, array: Array, mapping: Mapping, rec_mii: int, res_mii: int, engine: str) -> str:
    """Write the text of `mapped.mlir`. The last three arguments only fill its `mapping_info`."""
    printer = _Printer(graph, array, mapping)
    for op in graph.ops:
        printer.add(op)
    info = _dictionary(
        compiled_ii=mapping.ii,
        mapping_mode="spatial-only" if array.spatial else "spatial-temporal",
        mapping_strategy=engine or "unrecorded",
        rec_mii=rec_mii,
        res_mii=res_mii,
        x_tiles=array.columns,
        y_tiles=array.rows,
    )
    body = [*printer.lines, *printer.back_edges, f"neura.yield {{dfg_id = {next(printer.ids)} : i32}}"]
    return module(graph, ['dataflow_mode = "predicate"', f"mapping_info = {info}"], body)


class _Printer:
    """The lines of the function's body. The back edges are kept apart, since they follow all the ops."""

    def __init__(self, graph: Graph, array: Array, mapping: Mapping) -> None:
        self.graph, self.array, self.mapping = graph, array, mapping
        self.ids = count(max(op.id for op in graph.ops) + 1)
        self.routes = {(route.target, route.operand): route for route in mapping.routes}
        self.orders = order_attributes(graph)
        self.registers_per_tile = max(kind.registers for kind in array.tiles.values())  # as if all tiles were alike
        self.lines: list[str] = []
        self.back_edges: list[str] = []

    def add(self, op: Op) -> None:
        inputs = [self._move(x, self.routes[op.id, n]) for n, x in enumerate(op.operands) if isinstance(x, Ref)]
        place, cycles = self.mapping.places[op.id], self.array.timing(op.opcode).cycles
        tile = place.tile
        locations = (
            self._location("tile", self.array.tile_id(tile), place.time + step, x=tile.x, y=tile.y)
            for step in range(cycles)
        )
        attributes = [f"dfg_id = {op.id} : i32", f"mapping_locs = [{', '.join(locations)}]", *self.orders[op.id]]
        if cycles > 1:
            attributes.append(f"latency = {cycles} : i32")
        self.lines.append(statement(op, (f"%{op.id}", predicated(op.type)), inputs, attributes))

    def _move(self, ref: Ref, route: Route) -> Named:
        """Write the move of one operand, and give the value that its user reads.

        A ctrl_mov spans one iteration, so a longer distance is a chain of them. The first bears the route.
        """
        source, type = f"%{ref.id}", predicated(ref.type)
        locations = f"mapping_locs = [{', '.join(self._locations(route))}]"
        if not ref.distance:
            id = next(self.ids)
            self.lines.append(
                f'%{id} = "neura.data_mov"({source}) {{dfg_id = {id} : i32, {locations}}} : ({type}) -> {type}'
            )
            return f"%{id}", type
        for _ in range(ref.distance):
            id = next(self.ids)
            self.lines.append(f"%{id} = neura.reserve {{dfg_id = {id} : i32}} : {type}")
            attributes = f"{{dfg_id = {next(self.ids)} : i32, {locations}}}"
            self.back_edges.append(f"neura.ctrl_mov {source} -> %{id} {attributes} : {type} {type}")
            source, locations = f"%{id}", "mapping_locs = []"
        return source, type

    def _locations(self, route: Route) -> Iterator[str]:
        """Give the link or the register that holds the value in each cycle of its route."""
        for step in route.steps:
            if isinstance(step, Hop):
                link = self.array.links[step.source, step.target].id
                yield from (self._location("link", link, time) for time in range(step.time, step.arrival))
                continue
            register = self.mapping.register(route.source, step)
            id = self.array.tile_id(step.tile) * self.registers_per_tile + register
            for time in range(step.time, step.until):
                yield self._location("register", id, time, per_tile_register_id=register)

    def _location(self, resource: str, id: int, time: int, **more: int) -> str:
        skip, slot = divmod(time, self.mapping.ii)
        return _dictionary(id=id, index_per_ii=slot, invalid_iterations=skip, resource=resource, time_step=time, **more)


def _dictionary(**entries: int | str) -> str:
    """Write an MLIR dictionary of attributes, in the order of their names."""
    listed = (f'{k} = "{v}"' if isinstance(v, str) else f"{k} = {v} : i32" for k, v in sorted(entries.items()))
    return f"{{{', '.join(listed)}}}"
