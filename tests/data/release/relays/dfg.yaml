nodes:
  - id: 0
    opcode: "ADD"
    tile_x: 0
    tile_y: 0
    time_step: 0
  - id: 1
    opcode: "MUL"
    tile_x: 0
    tile_y: 0
    time_step: 1
  - id: 2
    opcode: "MOV"
    tile_x: 0
    tile_y: 0
    time_step: 4
  - id: 3
    opcode: "MOV"
    tile_x: 0
    tile_y: 0
    time_step: 3
  - id: 4
    opcode: "MOV"
    tile_x: 0
    tile_y: 0
    time_step: 2
edges:
  - from: 0
    to: 1
  - from: 1
    to: 2
  - from: 2
    to: 2
  - from: 2
    to: 3
  - from: 3
    to: 3
  - from: 3
    to: 4
  - from: 4
    to: 0
  - from: 4
    to: 4
