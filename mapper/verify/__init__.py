"""The checker and the simulator. They read the emitted program, and share no logic with what made it."""
