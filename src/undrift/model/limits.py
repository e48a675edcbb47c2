"""How much input undrift takes. Each limit is well above real use; past one, it refuses."""

_MIB = 1024 * 1024

# One file or stream. A snapshot of 100,000 objects with their managedFields is about half of it.
MAX_FILE_BYTES = 2048 * _MIB

# How deeply a document may nest. The deepest public CRDs have about 40 levels. Code that walks an
# object may use three stack frames for each level, and Python allows 1,000.
MAX_NESTING = 200

# What all the aliases of one file may expand to.
MAX_ALIAS_NODES = 1_000_000
MAX_ALIAS_BYTES = 64 * _MIB

# The output of one run of helm, kustomize or jsonnet.
MAX_RENDER_BYTES = 256 * _MIB

# One reply of an API server, after decompression.
MAX_REPLY_BYTES = 1024 * _MIB


def format_size(size: int) -> str:
    return f"{size // _MIB:,} MiB"
