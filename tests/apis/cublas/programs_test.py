"""Programs that link cuBLAS through latebind, with and without the CUDA Toolkit."""

import functools
import json
import os
import re
import shutil
import unittest

from support.consumers import COMPILERS, CONSUMERS
from support.fakes import fake
from support.harness import (
    CC,
    COMMAND,
    CUDA,
    CXX,
    LANGUAGES,
    conda,
    install,
    need,
    needed,
    real_cublas,
    run,
    scratch,
)

SQUARE = CONSUMERS / "square.c"
PRODUCT = "7 10 15 22\n"
NO_DRIVER = {"LATEBIND_CUDA": "none"}


def build(compiler, *flags, source=SQUARE):
    program = scratch() / "program"
    run(
        *compiler,
        source,
        "-xnone",
        "-o",
        program,
        *flags,
        *install().flags("latebind-cublas", "latebind-blas"),
    )
    return program


@functools.cache
def square():
    return build(CC)


def includes():
    return install().includes("latebind-cublas", "latebind-blas")


def toolkit():
    return need(CUDA / "include/cublas_v2.h").parent


def has_forwarders(program):
    return bool(re.search(r" t cublasCreate_v2$", run("nm", program).stdout, re.M))


class Loading(unittest.TestCase):
    def test_a_program_that_never_calls_cublas_does_not_load_it(self):
        env = {"LATEBIND_CUBLAS": real_cublas(), **NO_DRIVER}
        self.assertNotRegex(" ".join(needed(square())), "cublas|cuda")
        self.assertEqual(run(square(), "never", env=env).stdout, PRODUCT)
        self.assertIn("loaded", run(square(), env=env).stdout)

    def test_the_real_cublas_gets_its_own_cublaslt_past_a_foreign_one(self):
        real = real_cublas()
        foreign = fake(
            "cublas.c", scratch() / real.name.replace("cublas", "cublasLt"), "-DLT", "-DMAJOR=1"
        )
        env = {"LATEBIND_CUBLAS": real, "LD_LIBRARY_PATH": foreign.parent, **NO_DRIVER}
        major = real.suffix[1:]
        self.assertIn(f"version {major} and {major}\n", run(square(), env=env).stdout)

    def test_it_does_past_the_cublaslt_of_another_real_release(self):
        env = {"LATEBIND_CUBLAS": conda("cublas-12.0"), "LD_LIBRARY_PATH": conda("cublas-12.9/lib")}
        report = json.loads(run(COMMAND, "doctor", "cublas", "--json", env=env, status=None).stdout)
        self.assertEqual(report["cublas"]["version"], "12.0.1")
        self.assertIn("/cublas-12.0/", report["cublas"]["cublaslt"])

    def test_a_limit_on_memory_that_just_lets_the_real_cublas_be_mapped_crashes_nothing(self):
        env = {"LATEBIND_CUBLAS": real_cublas(), "LATEBIND_BLAS": "builtin", **NO_DRIVER}
        for limit in ("--data", "--as"):
            # The search for the least megabytes that will do passes through those that nearly do.
            low, high = 0, 4096
            while high - low > 1:
                middle = (low + high) // 2
                output = run(need("prlimit"), f"{limit}={middle << 20}", square(), env=env).stdout
                self.assertIn(PRODUCT, output)
                low, high = (low, middle) if "loaded" in output else (middle, high)
            self.assertLess(high, 4096)

    def test_doctor_loads_cublas_only_when_asked(self):
        env = {"LATEBIND_CUBLAS": real_cublas(), "LD_DEBUG": "files", **NO_DRIVER}
        for arguments, status in (([], "found"), (["cublas"], "loaded")):
            result = run(COMMAND, "doctor", "--json", *arguments, env=env, status=1)
            self.assertEqual(json.loads(result.stdout)["cublas"]["status"], status)
            self.assertEqual("libcublasLt" in result.stderr, status == "loaded")


class Compiling(unittest.TestCase):
    def check_hidden(self, program):
        output = run(program, env={"LATEBIND_CUBLAS": "none"}).stdout
        self.assertEqual(output, f"available 0, version 0 and 0\n{PRODUCT}")

    def test_with_no_toolkit_and_cublas_hidden_the_product_comes_from_blas(self):
        for compiler in LANGUAGES:
            self.check_hidden(build(compiler))

    def test_our_headers_defer_to_the_toolkits_and_calls_still_skip_the_forwarders(self):
        for compiler in LANGUAGES:
            macros = scratch() / "macros"
            run(*compiler, "-E", "-dM", SQUARE, *includes(), "-isystem", toolkit(), "-o", macros)
            self.assertIn("CUBLAS_API_H_", macros.read_text())
            program = build(compiler, "-isystem", toolkit())
            self.check_hidden(program)
            self.assertFalse(has_forwarders(program))

    def test_code_compiled_with_the_vendors_header_links_through_the_forwarders(self):
        program = build(CC, f"-I{toolkit()}")
        self.check_hidden(program)
        self.assertTrue(has_forwarders(program))

    def test_the_table_stands_beside_the_headers_of_12_and_13(self):
        for release in ("12.0", "12.9", "13.3"):
            headers = conda(f"cublas-{release}/targets/x86_64-linux/include")
            for compiler in LANGUAGES:
                self.check_hidden(build(compiler, "-isystem", headers, "-idirafter", toolkit()))

    def test_our_headers_stand_beside_a_toolkit_that_has_no_cublas(self):
        runtime = scratch() / "include"
        shutil.copytree(
            toolkit(), runtime, copy_function=os.symlink, ignore=shutil.ignore_patterns("cublas*")
        )
        for compiler in LANGUAGES:
            self.check_hidden(build(compiler, "-isystem", runtime))

    def test_nvcc_takes_them_without_a_warning(self):
        part = scratch() / "part.o"
        run(
            need(CUDA / "bin/nvcc"),
            "-Werror=all-warnings",
            "-x=cu",
            *includes(),
            "-c",
            SQUARE,
            "-o",
            part,
        )
        self.check_hidden(build(CXX, f"-L{CUDA}/lib64", "-lcudart_static", source=part))

    def test_cmakes_toolkit_finder_can_be_given_our_libraries(self):
        folder, libraries = scratch(), install().libdir / "latebind/cublas/lib"
        given = [
            f"-DCUDA_{name}_LIBRARY={libraries}/lib{name}.so" for name in ("cublas", "cublasLt")
        ]
        project = CONSUMERS / "toolkit"
        run(
            need("cmake"),
            "-GNinja",
            project,
            f"-DCUDAToolkit_ROOT={toolkit().parent}",
            *given,
            cwd=folder,
            env=COMPILERS,
        )
        run("ninja", "-C", folder)
        self.assertTrue(has_forwarders(folder / "products"))
        self.assertNotIn("cublas", " ".join(needed(folder / "products")))
        self.assertIn(run(folder / "products", status=None).returncode, (0, 77))
