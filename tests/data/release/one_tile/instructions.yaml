array_config:
  columns: 1
  rows: 1
  compiled_ii: 15
  cores:
    - column: 0
      row: 0
      core_id: "0"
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
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 1
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "$10"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "GRANT_ONCE"
                  id: 2
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "PHI_START"
                  id: 3
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$9"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "PHI_START"
                  id: 4
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 5
              operations:
                - opcode: "ICMP_SLT"
                  id: 5
                  time_step: 5
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$9"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$3"
                      color: "RED"
            - index_per_ii: 6
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 6
                  time_step: 6
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$3"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 7
              operations:
                - opcode: "MUL"
                  id: 7
                  time_step: 7
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "arg1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 8
              operations:
                - opcode: "ADD"
                  id: 8
                  time_step: 8
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$10"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
            - index_per_ii: 9
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 9
                  time_step: 9
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$9"
                      color: "RED"
                    - operand: "$3"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 10
              operations:
                - opcode: "ADD"
                  id: 10
                  time_step: 10
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 11
              operations:
                - opcode: "ICMP_SGE"
                  id: 11
                  time_step: 11
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$9"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 12
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 12
                  time_step: 12
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 13
              operations:
                - opcode: "RETURN_VALUE"
                  id: 13
                  time_step: 13
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 14
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 14
                  time_step: 14
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$10"
                      color: "RED"
                    - operand: "$3"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
