"""The CUDA driver's interface, which is private to latebind."""

from pathlib import Path

from description import read_functions
from interface import Interface


def describe(root: Path) -> Interface:
    return Interface(
        "cuda", read_functions(root / "src/cuda/functions.txt"), table_header="cuda/table.hpp"
    )
