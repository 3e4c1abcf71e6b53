# An 8x8 mesh with memory on the west and south edges.
per_cgra_defaults: {rows: 8, columns: 8, ctrl_mem_items: 32, base_topology: mesh}

tile_defaults:
  num_registers: 32
  fu_types: [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, vfmul, fadd_fadd, fmul_fadd,
    grant, loop_control, phi, constant, return, alloca, shift]

tile_overrides:
  - tile_x: 0
    tile_y: 0
    num_registers: 32
    fu_types: &with_memory [add, mul, div, fadd, fmul, fdiv, logic, cmp, sel, type_conv, vfmul, fadd_fadd,
      fmul_fadd, grant, loop_control, phi, constant, return, alloca, shift, mem, mem_indexed]
  - {tile_x: 1, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 2, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 3, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 4, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 5, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 6, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 7, tile_y: 0, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 1, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 2, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 3, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 4, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 5, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 6, num_registers: 32, fu_types: *with_memory}
  - {tile_x: 0, tile_y: 7, num_registers: 32, fu_types: *with_memory}
