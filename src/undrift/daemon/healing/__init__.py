"""Self-heal: which findings it takes on, the brakes on it, and its loop."""
