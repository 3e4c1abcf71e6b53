array_config:
  columns: 2
  rows: 2
  compiled_ii: 4
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 13
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "PHI_START"
                  id: 1
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "FMUL"
                  id: 8
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "NORTH"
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
                - opcode: "ADD"
                  id: 9
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "RETURN_VALUE"
                  id: 12
                  time_step: 9
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "ICMP_SGE"
                  id: 10
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 11
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GEP"
                  id: 6
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "LOAD"
                  id: 7
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_ONCE"
                  id: 0
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#1.000000"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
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
                  id: 2
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 14
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "PHI_START"
                  id: 3
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "ICMP_SLT"
                  id: 4
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 5
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
