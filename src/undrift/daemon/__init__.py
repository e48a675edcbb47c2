"""The daemon: watches, the self-heal loop, history and metrics."""
