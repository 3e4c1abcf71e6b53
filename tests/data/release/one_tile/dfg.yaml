nodes:
  - id: 0
    opcode: "GRANT_ONCE"
    tile_x: 0
    tile_y: 0
    time_step: 0
  - id: 1
    opcode: "PHI_START"
    tile_x: 0
    tile_y: 0
    time_step: 1
  - id: 2
    opcode: "GRANT_ONCE"
    tile_x: 0
    tile_y: 0
    time_step: 2
  - id: 3
    opcode: "PHI_START"
    tile_x: 0
    tile_y: 0
    time_step: 3
  - id: 4
    opcode: "PHI_START"
    tile_x: 0
    tile_y: 0
    time_step: 4
  - id: 5
    opcode: "ICMP_SLT"
    tile_x: 0
    tile_y: 0
    time_step: 5
  - id: 6
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 6
  - id: 7
    opcode: "MUL"
    tile_x: 0
    tile_y: 0
    time_step: 7
  - id: 8
    opcode: "ADD"
    tile_x: 0
    tile_y: 0
    time_step: 8
  - id: 9
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 9
  - id: 10
    opcode: "ADD"
    tile_x: 0
    tile_y: 0
    time_step: 10
  - id: 11
    opcode: "ICMP_SGE"
    tile_x: 0
    tile_y: 0
    time_step: 11
  - id: 12
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 12
  - id: 13
    opcode: "RETURN_VALUE"
    tile_x: 0
    tile_y: 0
    time_step: 13
  - id: 14
    opcode: "GRANT_PREDICATE"
    tile_x: 0
    tile_y: 0
    time_step: 14
edges:
  - from: 0
    to: 1
  - from: 1
    to: 8
  - from: 1
    to: 14
  - from: 2
    to: 3
  - from: 2
    to: 4
  - from: 3
    to: 5
  - from: 3
    to: 9
  - from: 3
    to: 11
  - from: 4
    to: 6
  - from: 4
    to: 12
  - from: 5
    to: 6
  - from: 5
    to: 9
  - from: 5
    to: 14
  - from: 6
    to: 7
  - from: 7
    to: 8
  - from: 8
    to: 1
  - from: 9
    to: 10
  - from: 10
    to: 3
  - from: 11
    to: 12
  - from: 12
    to: 13
  - from: 14
    to: 4
