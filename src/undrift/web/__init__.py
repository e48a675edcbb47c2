"""Routes and pages. No logic."""
