nodes:
  - id: 0
    opcode: "GRANT_ONCE"
    tile_x: 1
    tile_y: 1
    time_step: 0
  - id: 1
    opcode: "PHI_START"
    tile_x: 1
    tile_y: 1
    time_step: 2
  - id: 2
    opcode: "ICMP_SGE"
    tile_x: 1
    tile_y: 1
    time_step: 3
  - id: 3
    opcode: "NOT"
    tile_x: 0
    tile_y: 1
    time_step: 4
  - id: 4
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 1
    time_step: 5
  - id: 5
    opcode: "GEP"
    tile_x: 0
    tile_y: 1
    time_step: 6
  - id: 6
    opcode: "LOAD"
    tile_x: 0
    tile_y: 0
    time_step: 7
  - id: 7
    opcode: "AND"
    tile_x: 0
    tile_y: 0
    time_step: 8
  - id: 8
    opcode: "GEP"
    tile_x: 0
    tile_y: 0
    time_step: 9
  - id: 9
    opcode: "LOAD"
    tile_x: 0
    tile_y: 0
    time_step: 10
  - id: 10
    opcode: "GEP"
    tile_x: 1
    tile_y: 0
    time_step: 11
  - id: 11
    opcode: "LOAD"
    tile_x: 1
    tile_y: 0
    time_step: 12
  - id: 12
    opcode: "ADD"
    tile_x: 1
    tile_y: 0
    time_step: 13
  - id: 13
    opcode: "STORE"
    tile_x: 1
    tile_y: 0
    time_step: 14
  - id: 14
    opcode: "ADD"
    tile_x: 1
    tile_y: 1
    time_step: 6
  - id: 15
    opcode: "GRANT_PREDICATE"
    tile_x: 1
    tile_y: 1
    time_step: 4
  - id: 16
    opcode: "RETURN_VOID"
    tile_x: 1
    tile_y: 0
    time_step: 15
  - id: 17
    opcode: "DATA_MOV"
    tile_x: 1
    tile_y: 0
    time_step: 10
  - id: 18
    opcode: "DATA_MOV"
    tile_x: 1
    tile_y: 1
    time_step: 4
  - id: 19
    opcode: "DATA_MOV"
    tile_x: 1
    tile_y: 1
    time_step: 9
edges:
  - from: 0
    to: 1
  - from: 1
    to: 2
  - from: 1
    to: 18
  - from: 2
    to: 3
  - from: 2
    to: 15
  - from: 3
    to: 4
  - from: 4
    to: 5
  - from: 4
    to: 14
  - from: 5
    to: 6
  - from: 6
    to: 7
  - from: 7
    to: 8
  - from: 8
    to: 9
  - from: 9
    to: 10
  - from: 10
    to: 11
  - from: 10
    to: 13
  - from: 11
    to: 12
  - from: 12
    to: 13
  - from: 13
    to: 11
  - from: 13
    to: 16
  - from: 14
    to: 1
  - from: 15
    to: 19
  - from: 17
    to: 16
  - from: 18
    to: 4
  - from: 19
    to: 17
