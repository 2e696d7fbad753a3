"""Libraries and build systems that know nothing of latebind, on each LAPACK."""

import functools
import re
import unittest
from pathlib import Path

from support.consumers import COMPILERS, CONSUMERS
from support.harness import (
    CC,
    CXX,
    SOURCE,
    SYSTEM_LIBRARIES,
    conda,
    install,
    need,
    needed,
    profile,
    run,
    scratch,
)

HEADERS = {"armadillo": "/usr/include/armadillo", "eigen_lapacke": "/usr/include/eigen3/Eigen/LU"}
SOLVE = CONSUMERS / "lapack/solve.c"


@functools.cache
def build(name):
    need(HEADERS[name])
    program = scratch() / name
    flags = install().flags("latebind-lapack", "latebind-blas")
    run(*CXX, SOURCE / "tests/hosts" / f"{name}.cpp", "-o", program, *flags, timeout=600)
    return program


def files_that_ran(record, routine):
    """The files in which callgrind saw that double-precision Fortran routine, under any alias."""
    parts = re.split(r"^ob=(.*)\n", record, flags=re.M)[1:]
    is_it = re.compile(rf"^fn=d{routine}d?_?$", re.M | re.I).search
    return {file for file, text in zip(parts[::2], parts[1::2], strict=True) if is_it(text)}


class Libraries(unittest.TestCase):
    def check(self, name, folder, env):
        """Every LU, Cholesky and eigenvalue routine that runs is in `folder`."""
        program = build(name)
        self.assertNotRegex(" ".join(needed(program)), "lapack|blas|arma")
        env = {"OPENBLAS_NUM_THREADS": "1", "MKL_THREADING_LAYER": "sequential", **env}
        self.assertEqual(run(program, env=env).stdout, "right\n")
        record = profile("main", program, env=env)
        for routine in ("getrf", "potrf", "syev"):
            files = files_that_ran(record, routine) - {str(program)}
            self.assertEqual({Path(file).parent for file in files}, {folder.resolve()})

    def on_reference(self, name):
        folder = need(SYSTEM_LIBRARIES / "lapack/liblapack.so.3").parent
        self.check(name, folder, {"LATEBIND_LAPACK": "reference", "LATEBIND_BLAS": "reference"})

    def on_openblas(self, name):
        folder = need(SYSTEM_LIBRARIES / "openblas-pthread/libopenblas.so.0").parent
        # The dynamic linker's own choice of liblapack.so.3 is then the reference.
        rival = scratch()
        (rival / "liblapack.so.3").symlink_to(need(SYSTEM_LIBRARIES / "lapack/liblapack.so.3"))
        self.check(name, folder, {"LATEBIND_LAPACK": "openblas", "LD_LIBRARY_PATH": rival})

    def on_mkl(self, name):
        self.check(name, conda("mkl/lib"), {"LATEBIND_LAPACK": "mkl", "MKLROOT": conda("mkl")})

    def test_armadillo_on_the_reference(self):
        self.on_reference("armadillo")

    def test_armadillo_on_openblas(self):
        self.on_openblas("armadillo")

    def test_armadillo_on_mkl(self):
        self.on_mkl("armadillo")

    def test_eigen_on_the_reference(self):
        self.on_reference("eigen_lapacke")

    def test_eigen_on_openblas(self):
        self.on_openblas("eigen_lapacke")

    def test_eigen_on_mkl(self):
        self.on_mkl("eigen_lapacke")


class Builds(unittest.TestCase):
    def check(self, program):
        need(SYSTEM_LIBRARIES / "liblapacke.so.3")
        self.assertNotRegex(" ".join(needed(program)), "lapack|blas")
        result = install().shell('"$1"', program, env={"LATEBIND_LOG": "info"})
        self.assertEqual(result.stdout, "3 5, 3 5\n")
        self.assertIn("LAPACK: using", result.stderr)

    def test_cmakes_find_lapack_takes_the_prefix(self):
        need("cmake")
        for apis in ("", "blas lapack"):
            build = scratch()
            script = 'cmake -GNinja -S "$1" -B . && ninja'
            install().shell(script, SOLVE.parent, apis=apis, cwd=build, env=COMPILERS)
            cache = (build / "CMakeCache.txt").read_text()
            self.assertIn(f"={install().libdir}/latebind/lapack/lib/liblapack.so\n", cache)
            self.check(build / "solve")

    def test_each_link_name_serves_our_header_and_the_vendors(self):
        program = scratch() / "solve"
        vendors = "-include", need("/usr/include/lapacke.h")
        for flags in (
            ["-llapacke"],
            [*vendors, "-llapack"],
            ["-l:liblapack.a"],
            [*vendors, "-lopenblas"],
        ):
            install().shell('"$@"', need("gcc"), SOLVE, "-o", program, *flags)
            self.check(program)

    def test_these_names_in_the_blas_prefix_give_both_blas_and_lapack(self):
        source, program = scratch() / "both.c", scratch() / "both"
        source.write_text("""#include <stdio.h>
          double ddot_(int*, double*, int*, double*, int*);
          void dpotrf_(char*, int*, double*, int*, int*, size_t);
          int main(void) { int one = 1, info; double x = 9;
            dpotrf_("L", &one, &x, &one, &info, 1);
            printf("%g %g", x, ddot_(&one, &x, &one, &x, &one)); }""")
        folder = install().libdir / "latebind/blas/lib"
        for name in ("openblas", "blas", "lapack"):
            for flag in (f"-l{name}", f"-l:lib{name}.a"):
                run(*CC, source, "-o", program, f"-L{folder}", f"-Wl,-rpath,{folder}", flag)
                self.assertNotRegex(" ".join(needed(program)), "lapack|blas")
                self.assertEqual(run(program).stdout, "3 9")

    def test_our_lapacke_h_comes_before_or_after_eigens_copy(self):
        eigen = ["-include", need("/usr/include/eigen3/Eigen/LU")]
        ours = ["-include", "lapacke.h"]
        flags = ["-fsyntax-only", "-DEIGEN_USE_LAPACKE", *install().includes("latebind-lapack")]
        for order in ([*eigen, *ours], [*ours, *eigen]):
            self.assertEqual(run(*CXX, *flags, *order, "-xc++", "/dev/null").stderr, "")

    def test_a_program_links_few_forwarders_that_it_does_not_call(self):
        program = scratch() / "solve"
        flags = install().flags("latebind-lapack")
        run(*CC, "-DLATEBIND_NO_ASM_LABELS", SOLVE, "-o", program, *flags)
        self.check(program)
        self.assertLess(run("nm", "-D", program).stdout.count("latebind_"), 300)
