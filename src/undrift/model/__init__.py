"""The values that every layer shares, and reading YAML as kubectl does."""
