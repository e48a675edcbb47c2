"""The scan: it places each desired object in its cluster, compares it, and gathers results."""
