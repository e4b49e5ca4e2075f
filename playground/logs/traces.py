"""The formats that hold traces."""

from playground.logs.format import Format

TRACES: tuple[Format, ...] = ()
