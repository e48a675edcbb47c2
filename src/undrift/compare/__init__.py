"""The comparison. It is pure, and reads nothing except its own data files."""
