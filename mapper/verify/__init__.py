"""The checker. It reads the emitted program, and shares no logic with what made it."""
