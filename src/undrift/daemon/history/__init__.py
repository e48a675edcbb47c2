"""The life of each finding: `tracker` turns verdicts into episodes, and `store` keeps them.

`gaps` records when nobody was watching.
"""
