"""NCCL's interface: plain C prototypes, each with the release that introduced it."""

from description import Function
from interface import Interface


def describe(functions: list[Function]) -> Interface:
    extras = {"nccl_first_versions.inc": [f'"{function.heading}",' for function in functions]}
    return Interface("nccl", functions, prototypes=functions, extras=extras)
