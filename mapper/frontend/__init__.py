"""From C, LLVM IR, Neura IR or DOT to a control-flow graph, or to a dataflow graph if given one."""
