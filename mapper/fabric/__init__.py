"""From an architecture file to the tiles, links and register banks that it describes."""
