"""NCCL's interface: plain C prototypes, each with the release that introduced it."""

from pathlib import Path

from description import read_functions
from interface import Interface


def describe(root: Path) -> Interface:
    functions = read_functions(root / "src/nccl/functions.txt")
    first_versions = [f'"{function.heading}",' for function in functions]
    return Interface(
        "nccl",
        functions,
        prototypes=functions,
        status="ncclResult_t",
        extras={"nccl_first_versions.inc": first_versions},
    )
