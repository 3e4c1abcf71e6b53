nodes:
  - id: 0
    opcode: "CONSTANT"
    tile_x: 1
    tile_y: 0
    time_step: 0
  - id: 1
    opcode: "NOT"
    tile_x: 0
    tile_y: 0
    time_step: 1
edges:
  - from: 0
    to: 1
