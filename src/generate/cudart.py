"""The part of the CUDA runtime that its stub has."""

from pathlib import Path

from description import read_functions
from interface import Interface


def describe(root: Path) -> Interface:
    return Interface("cudart", read_functions(root / "stubs/cudart.txt"))
