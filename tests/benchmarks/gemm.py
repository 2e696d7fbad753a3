"""Builds and runs gemm.cpp."""

from support.harness import CXX, SOURCE, install, run, scratch

program = scratch() / "gemm"
source = SOURCE / "tests/benchmarks/gemm.cpp"
run(*CXX, "-std=c++17", "-O2", source, "-o", program, *install().flags("latebind"))
print(run(program, timeout=600).stdout, end="")
