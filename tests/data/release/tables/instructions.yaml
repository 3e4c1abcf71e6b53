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
                - opcode: "LOAD"
                  id: 9
                  time_step: 10
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD"
                  id: 6
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "AND"
                  id: 7
                  time_step: 8
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "#3"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "GEP"
                  id: 8
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "#512"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "RETURN_VOID"
                  id: 16
                  time_step: 15
                  invalid_iterations: 3
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 17
                  time_step: 10
                  invalid_iterations: 2
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "GEP"
                  id: 10
                  time_step: 11
                  invalid_iterations: 2
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD"
                  id: 11
                  time_step: 12
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ADD"
                  id: 12
                  time_step: 13
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "STORE"
                  id: 13
                  time_step: 14
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 4
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "GEP"
                  id: 5
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "NOT"
                  id: 3
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_ONCE"
                  id: 0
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
                - opcode: "ADD"
                  id: 14
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "PHI_START"
                  id: 1
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$16"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ICMP_SGE"
                  id: 2
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$16"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "DATA_MOV"
                  id: 18
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$16"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 19
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 15
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
