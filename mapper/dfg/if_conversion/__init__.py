"""The plain transform. It keeps the source's own control flow, and handles any that is reducible."""
