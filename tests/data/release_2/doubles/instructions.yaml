array_config:
  columns: 4
  rows: 4
  compiled_ii: 2
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "FMUL"
                  id: 14
                  time_step: 8
                  invalid_iterations: 4
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "arg1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "LOAD"
                  id: 13
                  time_step: 7
                  invalid_iterations: 3
                  src_operands:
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
                - opcode: "PHI_START"
                  id: 7
                  time_step: 8
                  invalid_iterations: 4
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 36
                  time_step: 6
                  invalid_iterations: 3
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "FADD"
                  id: 16
                  time_step: 9
                  invalid_iterations: 4
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
    - column: 2
      row: 0
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "PHI"
                  id: 24
                  time_step: 10
                  invalid_iterations: 5
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 44
                  time_step: 8
                  invalid_iterations: 4
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 43
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "GRANT_ONCE"
                  id: 6
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "#0.000000"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
    - column: 3
      row: 0
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "CONSTANT"
                  id: 22
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0.000000"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 49
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 51
                  time_step: 7
                  invalid_iterations: 3
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 50
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "4"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 30
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 32
                  time_step: 10
                  invalid_iterations: 5
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "GEP"
                  id: 12
                  time_step: 6
                  invalid_iterations: 3
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 31
                  time_step: 7
                  invalid_iterations: 3
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "STORE"
                  id: 15
                  time_step: 9
                  invalid_iterations: 4
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 29
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "5"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_ONCE"
                  id: 8
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 37
                  time_step: 8
                  invalid_iterations: 4
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 39
                  time_step: 11
                  invalid_iterations: 5
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 38
                  time_step: 11
                  invalid_iterations: 5
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
    - column: 2
      row: 1
      core_id: "6"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "RETURN_VALUE"
                  id: 27
                  time_step: 12
                  invalid_iterations: 6
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 45
                  time_step: 12
                  invalid_iterations: 6
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 26
                  time_step: 11
                  invalid_iterations: 5
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 3
      row: 1
      core_id: "7"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 52
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 23
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 53
                  time_step: 10
                  invalid_iterations: 5
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "ICMP_SLE"
                  id: 19
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "#0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
    - column: 0
      row: 2
      core_id: "8"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "ADD"
                  id: 17
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 33
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 11
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 34
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
    - column: 1
      row: 2
      core_id: "9"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 41
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 10
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 9
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 40
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 2
      row: 2
      core_id: "10"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "ICMP_NE"
                  id: 18
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "ADD"
                  id: 5
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "#-1"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
    - column: 3
      row: 2
      core_id: "11"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "CONSTANT"
                  id: 4
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 54
                  time_step: 9
                  invalid_iterations: 4
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
    - column: 0
      row: 3
      core_id: "12"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 35
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "CONSTANT"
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
                - opcode: "ICMP_SLT"
                  id: 3
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                    - operand: "arg0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
    - column: 1
      row: 3
      core_id: "13"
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
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 42
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 1
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
    - column: 2
      row: 3
      core_id: "14"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 46
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 28
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 47
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "DATA_MOV"
                  id: 48
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                - opcode: "AND"
                  id: 20
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
    - column: 3
      row: 3
      core_id: "15"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "DATA_MOV"
                  id: 55
                  time_step: 8
                  invalid_iterations: 4
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "GRANT_PREDICATE"
                  id: 25
                  time_step: 6
                  invalid_iterations: 3
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "NOT"
                  id: 21
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
