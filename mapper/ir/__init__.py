"""The values that pass between stages: ops, control-flow graphs, dataflow graphs, mappings and programs."""
