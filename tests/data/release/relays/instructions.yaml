array_config:
  columns: 1
  rows: 1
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
                - opcode: "ADD"
                  id: 0
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "MUL"
                  id: 1
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "$3"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "MOV"
                  id: 4
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "MOV"
                  id: 3
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "MOV"
                  id: 2
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$3"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
