"""The structure of a kind."""


class Shape:
    """One node of a schema."""
