nodes:
  - id: 0
    opcode: "GRANT_ONCE"
    tile_x: 1
    tile_y: 1
    time_step: 2
  - id: 1
    opcode: "GRANT_ONCE"
    tile_x: 0
    tile_y: 1
    time_step: 0
  - id: 2
    opcode: "PHI"
    tile_x: 1
    tile_y: 1
    time_step: 4
  - id: 3
    opcode: "PHI_START"
    tile_x: 0
    tile_y: 0
    time_step: 1
  - id: 4
    opcode: "GEP"
    tile_x: 1
    tile_y: 0
    time_step: 3
  - id: 5
    opcode: "MUL"
    tile_x: 1
    tile_y: 0
    time_step: 5
  - id: 6
    opcode: "STORE"
    tile_x: 1
    tile_y: 0
    time_step: 6
  - id: 7
    opcode: "ADD"
    tile_x: 0
    tile_y: 0
    time_step: 2
  - id: 8
    opcode: "ICMP_EQ"
    tile_x: 0
    tile_y: 0
    time_step: 3
  - id: 9
    opcode: "NOT"
    tile_x: 0
    tile_y: 1
    time_step: 4
  - id: 10
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 5
  - id: 11
    opcode: "GRANT_PREDICATE"
    tile_x: 1
    tile_y: 1
    time_step: 5
  - id: 12
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 4
  - id: 13
    opcode: "RETURN_VOID"
    tile_x: 0
    tile_y: 1
    time_step: 6
  - id: 14
    opcode: "DATA_MOV"
    tile_x: 0
    tile_y: 0
    time_step: 2
  - id: 15
    opcode: "DATA_MOV"
    tile_x: 0
    tile_y: 1
    time_step: 5
  - id: 16
    opcode: "DATA_MOV"
    tile_x: 1
    tile_y: 0
    time_step: 3
edges:
  - from: 0
    to: 2
  - from: 1
    to: 3
  - from: 2
    to: 5
  - from: 2
    to: 11
  - from: 3
    to: 7
  - from: 3
    to: 14
  - from: 4
    to: 6
  - from: 5
    to: 6
  - from: 7
    to: 8
  - from: 7
    to: 10
  - from: 8
    to: 9
  - from: 8
    to: 12
  - from: 9
    to: 10
  - from: 9
    to: 11
  - from: 10
    to: 3
  - from: 11
    to: 2
  - from: 12
    to: 15
  - from: 14
    to: 4
  - from: 14
    to: 16
  - from: 15
    to: 13
  - from: 16
    to: 5
