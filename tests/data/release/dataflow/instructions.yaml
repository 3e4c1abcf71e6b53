array_config:
  columns: 2
  rows: 2
  compiled_ii: 5
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 10
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 3
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "DATA_MOV"
                  id: 14
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "ADD"
                  id: 7
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ICMP_EQ"
                  id: 8
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "#6"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 12
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "MUL"
                  id: 5
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "STORE"
                  id: 6
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "GEP"
                  id: 4
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 16
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_ONCE"
                  id: 1
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 15
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "RETURN_VOID"
                  id: 13
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "NOT"
                  id: 9
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 11
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "GRANT_ONCE"
                  id: 0
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "PHI"
                  id: 2
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
