import re
import unittest

from conformance.probe import evaluate, own_header, preprocess, redeclare
from support.harness import BUILD, SOURCE, SYSTEM_HEADERS, SYSTEM_LIBRARIES, need, run

TABLE = SOURCE / "include/latebind/blas_table.h"
MEMBERS = re.findall(
    r"\(\*(\w+)\)", (BUILD / "include/latebind/generated/blas_members.h").read_text()
)


def parts(signature):
    """The result and parameters. Vendors' Fortran headers are careless about const."""
    plain = re.sub(r" const|\(\*\)", "", signature).replace("unsigned long", "size_t")
    plain = re.sub(r"latebind_complex_(\w+)", r"\1 _Complex", plain)
    return [part.strip() for part in re.split(r"[(,]", plain.rstrip(")"))]


def agree(ours, theirs):
    return ours == theirs or ("void*" in (ours, theirs) and ours[-1] == theirs[-1] == "*")


class Blas(unittest.TestCase):
    maxDiff = None

    def test_cblas_h_agrees_with_netlibs(self):
        vendor = need(SYSTEM_HEADERS / "cblas-netlib.h")
        self.assertEqual(redeclare(vendor, "blas"), "")
        constants = [f"value({name})" for name in re.findall(r"Cblas\w+", preprocess(vendor))]
        self.assertEqual(len(constants), 11)
        ours = own_header("blas", "cblas.h")
        self.assertEqual(evaluate([ours], constants), evaluate([vendor], constants))

    def test_every_routine_of_the_reference_library_is_offered(self):
        library = need(SYSTEM_LIBRARIES / "blas/libblas.so.3")
        exported = re.findall(r" T (\w+)", run("nm", "-D", library).stdout)
        routines = {name for name in exported if not name.endswith("sub_")}
        self.assertGreater(len(routines), 290)
        self.assertEqual(routines - set(MEMBERS), {"cblas_xerbla"})

    def test_the_extensions_agree_with_openblass_cblas_h(self):
        vendor = need(SYSTEM_HEADERS / "openblas-pthread/cblas.h")
        names = [f"cblas_{p}{name}" for p in "sd" for name in ("axpby", "omatcopy")] + [
            "cblas_sbgemm"
        ]
        asked = [f"type<decltype({name})>()" for name in names]
        theirs = {k: v.replace("ORDER", "LAYOUT") for k, v in evaluate([vendor], asked).items()}
        self.assertEqual(evaluate([own_header("blas", "cblas.h")], asked), theirs)

    def compare_fortran(self, vendor, has_hidden_lengths):
        mangling = "-DF77_GLOBAL(lower,upper)=lower##_"
        declared = set(re.findall(r"(\w+_)\s*\(", preprocess(vendor, mangling)))
        names = [name for name in MEMBERS if name in declared and "xerbla" not in name]
        ours = evaluate([TABLE], [f"type<decltype(latebind_blas_table::{n})>()" for n in names])
        theirs = evaluate(
            ["stddef.h", vendor], [f"type<decltype({name})>()" for name in names], mangling
        )
        differences = {}
        for name, own, other in zip(names, ours.values(), theirs.values(), strict=True):
            left = [part for part in parts(own) if has_hidden_lengths or part != "size_t"]
            if len(left) != len(parts(other)) or not all(map(agree, left, parts(other))):
                differences[name] = (own, other)
        self.assertGreater(len(names), 120)
        return differences

    def test_fortran_routines_agree_with_netlibs_header(self):
        self.assertEqual(self.compare_fortran(need(SYSTEM_HEADERS / "cblas_f77.h"), True), {})

    def test_fortran_routines_agree_with_openblass_header(self):
        vendor = need(SYSTEM_HEADERS / "openblas-pthread/f77blas.h")
        self.assertEqual(self.compare_fortran(vendor, False), {})
