"""The parts of a layout: values as users give them, their bytes by declared type, and the way back."""
