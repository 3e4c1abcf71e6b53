"""From a control-flow graph to a predicated dataflow graph that a target can run."""
