"""Projects that choose latebind openly."""

import re
import shutil

import pytest

from support.consumers import (
    COMPILERS,
    CONSUMERS,
    SERVED,
    ConsumerTest,
    repository,
    vendors_nccl_first,
)
from support.harness import CC, CUDA, SOURCE, install, need, run, scratch

# The routes that build latebind itself leave out what takes longest.
SMALL = ["blas=false", "mpi=false", "cublas=false", "lapack=false", "stubs=false"]


def cmake(build, *options):
    configure = [need("cmake"), "-GNinja", "-S", CONSUMERS / "package", "-B", build, *options]
    run(*configure, env=COMPILERS, timeout=900)
    run("ninja", "-C", build)


class Routes(ConsumerTest):
    def check_both(self, build, **options):
        self.check_served(build / "static_app", static=True, **options)
        return self.check_served(build / "app", **options)

    def check_own_xerbla(self, program):
        for provider in ("reference", "openblas", "builtin"):
            self.assertEqual(run(program, env={"LATEBIND_BLAS": provider}).stdout, "DGER 2, 25\n")

    def test_find_package(self):
        build = scratch()
        cmake(build, f"-DCMAKE_PREFIX_PATH={install().root}")
        self.check_both(build)
        self.assertEqual(run(build / "solve").stdout, "3 5, 3 5\n")
        self.assertEqual(run(build / "square", "never").stdout, "7 10 15 22\n")
        self.check_own_xerbla(build / "own_xerbla")
        cmake(build, f"-DCMAKE_C_FLAGS={vendors_nccl_first()}")
        self.check_both(build, vendors_header=True)

    def test_pkg_config(self):
        program = scratch() / "app"
        for vendors in (False, True):
            for static in (False, True):
                flags = install().flags("latebind-nccl latebind-blas latebind-mpi", static=static)
                first = [vendors_nccl_first()] if vendors else []
                run(*CC, *first, SERVED, "-o", program, *flags)
                self.check_served(program, static=static, vendors_header=vendors)

    def test_a_provider_calls_the_programs_xerbla_with_shared_and_static_latebind(self):
        program = scratch() / "app"
        for static in (False, True):
            flags = install().flags("latebind-blas", static=static)
            run(*CC, CONSUMERS / "own_xerbla.c", "-o", program, *flags)
            self.check_own_xerbla(program)

    @pytest.mark.rebuilds
    def test_fetch_content_from_a_git_url_with_another_header_version(self):
        build = scratch() / "a build"
        options = [f"-D{each}" for each in ("buildtype=plain", "nccl_header_version=2.8.4", *SMALL)]
        url = f"-DLATEBIND_URL={repository().as_uri()}"
        flags = "-DCMAKE_CXX_FLAGS=-std=c++17 -fno-exceptions -ffast-math -fstack-protector-all"
        cmake(build, url, flags, f"-DLATEBIND_MESON_OPTIONS={' '.join(options)}")
        self.assertEqual(self.check_both(build, alone=True), 2804)
        commands = next(build.glob("**/meson/compile_commands.json")).read_text()
        self.assertIn("-fstack-protector-all", commands)
        self.assertNotIn("-ffast-math", commands)
        cmake(build, f"-DCMAKE_C_FLAGS={vendors_nccl_first()}")
        self.check_both(build, alone=True, vendors_header=True)

    @pytest.mark.rebuilds
    def test_a_meson_subproject_from_a_git_url(self):
        project = shutil.copytree(CONSUMERS / "subproject", scratch() / "a project")
        shutil.copy(SERVED, project)
        wrap = re.search("```ini\n(.*?)```", (SOURCE / "docs/adopting.md").read_text(), re.S)[1]
        (project / "subprojects").mkdir()
        (project / "subprojects/latebind.wrap").write_text(
            wrap.replace("URL", repository().as_uri())
        )
        options = [f"-Dlatebind:{each}" for each in SMALL]
        build = project / "build"
        setup = "meson", "setup", build, project, "--buildtype=plain", "--wrap-mode=forcefallback"
        run(*setup, *options, env=COMPILERS)
        run("ninja", "-C", build, timeout=900)
        self.check_both(build, alone=True)

        # Meson puts the project's own folder ahead of every flag.
        run("meson", "configure", build, f"-Dc_args={vendors_nccl_first()}")
        shutil.copy(CUDA / "include/nccl.h", project)
        run("ninja", "-C", build, timeout=900)
        self.check_both(build, alone=True, vendors_header=True)
