"""The source archive, and the Debian packages that are built from it."""

import shutil
import unittest

from support.consumers import repository
from support.harness import CXX, IS_CLANG, TRIPLET, need, need_full_run, run, scratch


@unittest.skipIf(IS_CLANG, "packages are built with the distribution's compiler")
class Release(unittest.TestCase):
    def test_the_example_runs_from_the_archive_and_from_its_packages(self):
        need_full_run()
        folder = scratch()
        run("meson", "setup", folder / "build", repository())
        run("meson", "dist", "-C", folder / "build", "--no-tests")
        shutil.unpack_archive(next(folder.glob("build/meson-dist/*.tar.xz")), folder)
        source = next(folder.glob("latebind-*"))

        quick = {"DEB_BUILD_OPTIONS": "noopt nocheck"}
        run(need("dpkg-buildpackage"), "-b", "--no-sign", cwd=source, env=quick, timeout=1100)
        self.check(run(next(source.glob("obj-*/examples/allreduce"))))

        root = folder / "root"
        for package in folder.glob("*.deb"):
            run("dpkg-deb", "--extract", package, root)
        script = 'eval "$("$0" env)" && "$@" -lnccl -lblas -lmpi -o example && ./example'
        compiler = [*CXX, "-std=c++17", source / "examples/allreduce.cpp"]
        self.check(run("sh", "-c", script, root / "usr/bin/latebind", *compiler, cwd=folder))
        self.assertTrue((root / f"usr/lib/{TRIPLET}/latebind/stubs/libnccl.so.2").exists())

    def check(self, result):
        self.assertIn("square = [7 10; 15 22], by BLAS", result.stdout)
