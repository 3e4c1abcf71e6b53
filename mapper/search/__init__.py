"""The bounds on II, and which engine to ask about which II of which graph."""
