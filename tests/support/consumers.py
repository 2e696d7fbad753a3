"""Builds and judges the projects in tests/consumers."""

import functools
import re
import shlex
import unittest

from support.harness import CC, CUDA, CXX, SOURCE, need, needed, run, scratch

CONSUMERS = SOURCE / "tests/consumers"
SERVED = CONSUMERS / "served.c"
COMPILERS = {"CC": shlex.join(CC), "CXX": shlex.join(CXX)}
BUILTINS = {f"LATEBIND_{api}": "builtin" for api in ("NCCL", "BLAS", "MPI")}


def vendors_nccl_first():
    return f"-I{need(CUDA / 'include/nccl.h').parent}"


@functools.cache
def repository():
    """The source as it stands, committed to a new git repository."""
    folder = scratch() / "latebind"
    tops = [top for top in SOURCE.iterdir() if not re.match(r"build|\.git$|\..*cache", top.name)]
    folder.mkdir()
    run("cp", "-R", *tops, folder)
    git = [need("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=All")
    return folder


class ConsumerTest(unittest.TestCase):
    def check_served(self, program, *, static=False, vendors_header=False, alone=False, env=None):
        """Runs served.c, and returns the NCCL version of its header."""
        libraries = " ".join(needed(program))
        self.assertNotRegex(libraries, "nccl|blas|mpi")
        self.assertEqual("liblatebind.so.0" in libraries, not static)
        env = {**BUILTINS, "LATEBIND_LOG": "info", **(env or {})}
        result = run(program, *["alone"] * alone, env=env)
        rest = "" if alone else "mpi 4, blas 25\n"
        found = re.fullmatch(rf"header (\d+), library (\d+), nccl 4\n{rest}", result.stdout)
        self.assertTrue(found, result.stdout)
        self.assertEqual(found[1] != found[2], vendors_header)
        logged = re.findall(r"\[latebind\] \[info\] (\w+): using", result.stderr)
        self.assertEqual(sorted(set(logged)), ["NCCL"] if alone else ["BLAS", "MPI", "NCCL"])
        return int(found[1])
