"""Run the command as ``python -m emtscope``."""

from emtscope.cli.app import main

main()
