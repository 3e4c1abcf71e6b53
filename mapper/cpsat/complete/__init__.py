"""The complete model: places, times, routes, ports and registers together. Its "no" is a proof."""
