nodes:
  - id: 0
    opcode: "PHI"
    tile_x: 0
    tile_y: 0
    time_step: 0
  - id: 1
    opcode: "ADD"
    tile_x: 0
    tile_y: 0
    time_step: 1
  - id: 2
    opcode: "MUL"
    tile_x: 1
    tile_y: 0
    time_step: 2
edges:
  - from: 0
    to: 1
  - from: 1
    to: 2
  - from: 2
    to: 0
