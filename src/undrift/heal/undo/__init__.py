"""Takes a heal back, through the same gate."""
