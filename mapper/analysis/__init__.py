"""Facts about a kernel: its addresses, dependences and invariants."""
