"""The daemon's routes and pages. They only read, through the daemon's `View`."""
