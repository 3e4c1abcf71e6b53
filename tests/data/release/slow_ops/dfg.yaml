nodes:
  - id: 0
    opcode: "GRANT_ONCE"
    tile_x: 0
    tile_y: 1
    time_step: 3
  - id: 1
    opcode: "PHI_START"
    tile_x: 0
    tile_y: 0
    time_step: 6
  - id: 2
    opcode: "GRANT_ONCE"
    tile_x: 1
    tile_y: 1
    time_step: 0
  - id: 3
    opcode: "PHI_START"
    tile_x: 1
    tile_y: 1
    time_step: 1
  - id: 4
    opcode: "ICMP_SLT"
    tile_x: 1
    tile_y: 1
    time_step: 2
  - id: 5
    opcode: "GRANT_PREDICATE"
    tile_x: 1
    tile_y: 1
    time_step: 3
  - id: 6
    opcode: "GEP"
    tile_x: 0
    tile_y: 1
    time_step: 4
  - id: 7
    opcode: "LOAD"
    tile_x: 0
    tile_y: 1
    time_step: 5
  - id: 8
    opcode: "FMUL"
    tile_x: 0
    tile_y: 0
    time_step: 7
  - id: 9
    opcode: "ADD"
    tile_x: 1
    tile_y: 0
    time_step: 4
  - id: 10
    opcode: "ICMP_SGE"
    tile_x: 1
    tile_y: 0
    time_step: 6
  - id: 11
    opcode: "GRANT_PREDICATE"
    tile_x: 1
    tile_y: 0
    time_step: 7
  - id: 12
    opcode: "RETURN_VALUE"
    tile_x: 1
    tile_y: 0
    time_step: 9
  - id: 13
    opcode: "DATA_MOV"
    tile_x: 0
    tile_y: 0
    time_step: 4
  - id: 14
    opcode: "DATA_MOV"
    tile_x: 1
    tile_y: 1
    time_step: 5
edges:
  - from: 0
    to: 13
  - from: 1
    to: 8
  - from: 1
    to: 11
  - from: 2
    to: 3
  - from: 3
    to: 4
  - from: 3
    to: 5
  - from: 3
    to: 14
  - from: 4
    to: 5
  - from: 5
    to: 6
  - from: 5
    to: 9
  - from: 6
    to: 7
  - from: 7
    to: 8
  - from: 8
    to: 1
  - from: 9
    to: 3
  - from: 10
    to: 11
  - from: 11
    to: 12
  - from: 13
    to: 1
  - from: 14
    to: 10
