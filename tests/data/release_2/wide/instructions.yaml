array_config:
  columns: 4
  rows: 4
  compiled_ii: 5
  cores:
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "PHI_START"
                  id: 1
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_ONCE"
                  id: 0
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "DATA_MOV"
                  id: 22
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "4"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 2
              operations:
                - opcode: "LOAD"
                  id: 11
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ICMP_ULT"
                  id: 12
                  time_step: 8
                  invalid_iterations: 1
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "5"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GEP"
                  id: 9
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 24
                  time_step: 10
                  invalid_iterations: 2
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 10
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 23
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 21
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
    - column: 2
      row: 1
      core_id: "6"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 27
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "ICMP_SGE"
                  id: 6
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 26
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "NOT"
                  id: 7
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 8
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
    - column: 3
      row: 1
      core_id: "7"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_ONCE"
                  id: 4
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 5
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "ADD"
                  id: 14
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 0
      row: 2
      core_id: "8"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "NOT"
                  id: 17
                  time_step: 10
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "PHI"
                  id: 16
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 1
      row: 2
      core_id: "9"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 18
                  time_step: 11
                  invalid_iterations: 2
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "DATA_MOV"
                  id: 25
                  time_step: 8
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
    - column: 2
      row: 2
      core_id: "10"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 15
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "DATA_MOV"
                  id: 28
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 29
                  time_step: 12
                  invalid_iterations: 2
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
    - column: 2
      row: 3
      core_id: "14"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 19
                  time_step: 13
                  invalid_iterations: 2
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "RETURN_VALUE"
                  id: 20
                  time_step: 14
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 3
      row: 3
      core_id: "15"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "PHI_START"
                  id: 3
                  time_step: 10
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "ADD"
                  id: 13
                  time_step: 11
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "DATA_MOV"
                  id: 30
                  time_step: 12
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "GRANT_ONCE"
                  id: 2
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
