cgra_defaults:
  rows: 4
  columns: 4
tile_defaults:
  num_registers: 32
simulator:
  execution_model: "serial"
  execution_policy: "in_order_dataflow"
  enable_fifo_model: false
  device:
    memory_mode: "shared"
    shared_memory_model: "banked"
    shared_memory_banks: 65536
    shared_memory_base_latency: 1
    port_incoming_buffer_depth: 8
    port_outgoing_buffer_depth: 8
