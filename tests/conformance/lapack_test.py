import itertools
import re
import unittest

from conformance.probe import evaluate, linkable, own_header, redeclare
from support.harness import CC, OWN_HEADERS, need, run, scratch

OURS = own_header("lapack", "lapacke.h")
VENDORS = "/usr/include/lapacke.h"
ADDED_IN_3_12 = re.compile("gedmd|hr_col")


def preprocessed(header, *flags):
    return run(*CC, "-E", "-P", "-xc", *OWN_HEADERS, *flags, need(header)).stdout


def functions(header):
    return set(re.findall(r"\b(LAPACKE_\w+|lapack_make\w+|[a-z]\w+_) ?\(", preprocessed(header)))


def up_to_3_11(names):
    return set(itertools.filterfalse(ADDED_IN_3_12.search, names))


class Lapack(unittest.TestCase):
    maxDiff = None

    def test_every_function_is_declared_and_links(self):
        vendors = up_to_3_11(functions(VENDORS))
        self.assertEqual(len(vendors), 3820)
        self.assertEqual(vendors - functions(OURS), set())
        self.assertEqual(vendors - linkable("lapack"), set())

    def test_every_signature_is_the_vendors(self):
        for part in ("lapack", "lapack_c"):
            self.assertEqual(redeclare(need(VENDORS), part), "")
            self.assertIn("conflicting types", redeclare(VENDORS, part, "-Dlapack_int=long"))

    def test_each_macro_gives_the_same_name_and_hidden_lengths(self):
        defined = preprocessed(VENDORS, "-dM")
        names = sorted(up_to_3_11(re.findall(r"^#define (LAPACK_[a-z]\w+)", defined, re.M)))
        self.assertGreater(len(names), 2000)
        uses = scratch() / "uses.c"
        uses.write_text("".join(f"@{name}(x)\n" for name in names))

        def expansions(header):
            text = preprocessed(uses, "-include", header)
            return re.findall(r"@\S+", text.replace(" ", ""))

        self.assertEqual(expansions(OURS), expansions(VENDORS))

    def test_the_constants_and_types_agree(self):
        constants = "ROW_MAJOR COL_MAJOR WORK_MEMORY_ERROR TRANSPOSE_MEMORY_ERROR".split()
        selectors = re.findall(r"LAPACK_._SELECT\d", preprocessed(VENDORS))
        types = ["lapack_int", "lapack_logical", "lapack_complex_float", "lapack_complex_double"]
        if "dgedmd_" not in functions(VENDORS):
            types.append("decltype(lsame_)")  # 3.12 has two parameters fewer.
        asked = [f"value(LAPACK_{name})" for name in constants]
        asked += [f"type<{name}>()" for name in {*selectors, *types}]
        own = [f"-Dlapack_complex_{real}=std::complex<{real}>" for real in ("float", "double")]
        for flags in ([], ["-DHAVE_LAPACK_CONFIG_H", "-DLAPACK_COMPLEX_CPP"], own[:1], own[1:]):
            self.assertEqual(evaluate([OURS], asked, *flags), evaluate([VENDORS], asked, *flags))
