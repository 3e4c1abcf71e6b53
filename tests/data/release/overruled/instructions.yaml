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
                - opcode: "RETURN_VALUE"
                  id: 6
                  time_step: 8
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "ZEXT"
                  id: 4
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "GRANT_ONCE"
                  id: 5
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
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
            - index_per_ii: 1
              operations:
                - opcode: "ADD"
                  id: 2
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ICMP_SLT"
                  id: 3
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "CONSTANT"
                  id: 0
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "MUL"
                  id: 1
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
