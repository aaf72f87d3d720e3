"""Run the command line as ``python -m hexlearn_cli``."""

from hexlearn_cli.main import main

main(prog_name="hexlearn")
