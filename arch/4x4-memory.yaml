# A 4x4 mesh with memory on every tile.
per_cgra_defaults: {rows: 4, columns: 4, ctrl_mem_items: 20, base_topology: mesh}

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, vfmul, fadd_fadd, fmul_fadd,
    grant, loop_control, phi, constant, return, alloca, shift, mem, mem_indexed]
