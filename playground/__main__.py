import sys

from playground.cli.main import program

sys.exit(program())
