array_config:
  columns: 2
  rows: 1
  compiled_ii: 1
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "NOT"
                  id: 1
                  time_step: 1
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "CONSTANT"
                  id: 0
                  time_step: 0
                  invalid_iterations: 0
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
