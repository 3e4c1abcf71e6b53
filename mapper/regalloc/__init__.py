"""From routes to a bank and a register for every lifetime."""
