"""The compiled inner loops, and the flat tables that they run on."""
