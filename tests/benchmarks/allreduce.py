"""Builds and runs allreduce.cpp, on a core for each rank and on too few."""

from support import launchers
from support.harness import CXX, SOURCE, install, run, scratch

program = scratch() / "allreduce"
source = SOURCE / "tests/benchmarks/allreduce.cpp"
flags = "-DLATEBIND_NO_CUDA_HEADERS", *install().flags("latebind-nccl", "latebind-mpi")
run(*CXX, "-std=c++20", "-O2", source, "-o", program, *flags)
for ranks in (2, 8):
    options = {"ranks": ranks, "env": {"LATEBIND_NCCL": "builtin"}, "timeout": 600}
    for line in launchers.launch(
        launchers.system_open_mpi(), program, **options
    ).stdout.splitlines():
        size, theirs, ratio = line.split()
        print(f"{ranks} ranks, {size:>8} bytes: {ratio} of Open MPI's {theirs} us")
