"""The command line. It parses arguments and sets exit codes, and leaves logic to other layers."""

import gc

# Imports and scans make millions of containers and almost no cycles, so collecting them often is
# wasted time. This stands here so that it comes before the first import of a library.
gc.set_threshold(200_000, 50, 100)
