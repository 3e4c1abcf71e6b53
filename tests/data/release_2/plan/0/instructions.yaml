array_config:
  columns: 2
  rows: 2
  compiled_ii: 7
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 8
                  time_step: 8
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "GEP"
                  id: 15
                  time_step: 16
                  invalid_iterations: 2
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "DATA_MOV"
                  id: 26
                  time_step: 10
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "GRANT_ONCE"
                  id: 0
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "DATA_MOV"
                  id: 27
                  time_step: 11
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "PHI_START"
                  id: 1
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
            - index_per_ii: 5
              operations:
                - opcode: "STORE"
                  id: 16
                  time_step: 19
                  invalid_iterations: 2
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 6
              operations:
                - opcode: "DATA_MOV"
                  id: 25
                  time_step: 6
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 7
                  time_step: 6
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$2"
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
                - opcode: "DATA_MOV"
                  id: 35
                  time_step: 21
                  invalid_iterations: 3
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 24
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 30
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 34
                  time_step: 15
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "CONSTANT"
                  id: 2
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$9"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "ICMP_SGE"
                  id: 20
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 31
                  time_step: 9
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "CTRL_MOV"
                  id: 32
                  time_step: 10
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "ICMP_SGE"
                  id: 3
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$9"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "ADD"
                  id: 4
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$9"
                      color: "RED"
                    - operand: "#-1"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 5
              operations:
                - opcode: "DATA_MOV"
                  id: 29
                  time_step: 5
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "ICMP_EQ"
                  id: 18
                  time_step: 5
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 33
                  time_step: 12
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
            - index_per_ii: 6
              operations:
                - opcode: "ICMP_ULT"
                  id: 19
                  time_step: 6
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$2"
                      color: "RED"
                    - operand: "$8"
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
                - opcode: "XOR"
                  id: 11
                  time_step: 14
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "#-2147483648"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "LRS"
                  id: 12
                  time_step: 15
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "SUB"
                  id: 13
                  time_step: 16
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "#1073741824"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "MUL_ADD"
                  id: 14
                  time_step: 17
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "#3"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "DATA_MOV"
                  id: 28
                  time_step: 18
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GEP"
                  id: 9
                  time_step: 11
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
            - index_per_ii: 5
              operations:
                - opcode: "LOAD"
                  id: 10
                  time_step: 12
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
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
                  id: 5
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$16"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 38
                  time_step: 8
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "PHI_START"
                  id: 6
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$16"
                      color: "RED"
                    - operand: "$3"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 40
                  time_step: 22
                  invalid_iterations: 3
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "RETURN_VALUE"
                  id: 23
                  time_step: 23
                  invalid_iterations: 3
                  src_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "DATA_MOV"
                  id: 39
                  time_step: 10
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$2"
                      color: "RED"
            - index_per_ii: 4
              operations:
                - opcode: "DATA_MOV"
                  id: 36
                  time_step: 4
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 22
                  time_step: 18
                  invalid_iterations: 2
                  src_operands:
                    - operand: "#1"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 5
              operations:
                - opcode: "ADD"
                  id: 17
                  time_step: 5
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "$3"
                      color: "RED"
            - index_per_ii: 6
              operations:
                - opcode: "DATA_MOV"
                  id: 37
                  time_step: 6
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 21
                  time_step: 13
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$2"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
