"""Shows a report, in each output format."""
