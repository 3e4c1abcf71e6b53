# Eight tiles in a ring, each with memory.
per_cgra_defaults: {rows: 1, columns: 8, ctrl_mem_items: 32, base_topology: ring}

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, vfmul, fadd_fadd, fmul_fadd,
    grant, loop_control, phi, constant, return, alloca, shift, mem, mem_indexed]
