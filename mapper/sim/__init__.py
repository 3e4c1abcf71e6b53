"""The simulator and the reference runs. They share no logic with what made the program."""
