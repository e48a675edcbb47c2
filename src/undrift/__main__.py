"""`python -m undrift`."""

from undrift.cli.main import main

main()
