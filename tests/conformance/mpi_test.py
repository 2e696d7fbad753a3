import re
import unittest

from conformance.probe import evaluate, own_header, preprocess, redeclare
from support.harness import SOURCE, SYSTEM_HEADERS, SYSTEM_LIBRARIES, conda, main, need

OURS = own_header("mpi", "mpi.h")
NO_CXX = ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]
ROWS = re.findall(
    r"^(MPI_\w+) +\S+ +(\S+) +(\S+)$",
    (SOURCE / "src/mpi/constants.txt").read_text().partition("[sentinel]")[0],
    flags=re.M,
)
# These vary with the provider's build, and latebind passes none of them on.
UNUSED = re.compile(r"MPI_(MAX_|ERR_LASTCODE|F_)")


class Mpi(unittest.TestCase):
    maxDiff = None

    def test_mpi_h_agrees_with_the_standard_abi_header(self):
        vendor = conda("mpich-5/include/mpi_abi.h")
        text = preprocess(vendor)
        constants = re.findall(r"^(?:#define (MPI_\w+) +\S|\s+(MPI_\w+) +=)", text, flags=re.M)
        constants = ["".join(pair) for pair in constants if "MPI_ABI_" not in "".join(pair)]
        types = re.findall(r"^typedef [^;({]*?\(?(MPI_\w+)[;)]", text, flags=re.M)
        functions = re.findall(r"^\w+ (P?MPI_\w+)\(", preprocess(OURS), flags=re.M)
        self.assertGreater(len(constants), 350)
        self.assertGreater(len(types), 40)
        asked = [f"value({name})" for name in [*constants, "MPI_ABI_VERSION", "sizeof(MPI_Status)"]]
        asked += [f"value(offsetof(MPI_Status, MPI_{m}))" for m in ("SOURCE", "TAG", "ERROR")]
        asked += [f"type<decltype(+{name})>()" for name in constants if "MPI_T_" not in name]
        asked += [f"type<{name}>()" for name in types]
        asked += [f"type<decltype({name})>()" for name in functions]
        ours = {k: v.replace("latebind_", "") for k, v in evaluate([OURS], asked).items()}
        theirs = {k: v.replace("unsigned int", "int") for k, v in evaluate([vendor], asked).items()}
        self.assertEqual({k: (v, theirs[k]) for k, v in ours.items() if v != theirs[k]}, {})

    def check_family(self, header, abi):
        flags = [*NO_CXX, f"-I{header.parent}", f"-I{SOURCE}/src"]
        self.assertEqual(redeclare(header, "mpi", f"-I{header.parent}"), "")
        text = preprocess(header, *flags)
        major = int(re.search(r'(?:OMPI_MAJOR_VERSION |MPICH_VERSION ")(\d+)', text)[1])

        expected = {}
        for name, mpich, open_mpi in ROWS:
            value, _, since = (mpich if abi == "Mpich" else open_mpi).partition("@")
            if value == "-" or int(since or 0) > major or UNUSED.match(name):
                continue
            if not value.startswith("ompi_"):
                expected[f"value((int)(long){name})"] = f"value((int){value})"
            elif alias := re.search(rf"#define {name} +(.*)", text):
                self.assertRegex(alias[1], rf"\b{value}\b|^MPI_\w+\s*$")
        native = f"latebind::detail::mpi::{abi}"
        expected["value(sizeof(MPI_Status))"] = f"value(sizeof({native}::Status))"
        expected["value(sizeof(MPI_Comm))"] = f"value(sizeof({native}::Handle))"
        expected["value(MPI_IN_PLACE)"] = f"value({native}::in_place)"
        expected["value(MPI_STATUS_IGNORE)"] = f"value({native}::status_ignore)"
        for member in ("source", "tag", "error"):
            vendor = f"value(offsetof(MPI_Status, MPI_{member.upper()}))"
            expected[vendor] = f"value(offsetof({native}::Status, {member}))"

        asked = list({*expected, *expected.values()})
        found = evaluate([header, "mpi/translation/native_abi.hpp"], asked, "-std=c++20", *flags)
        self.assertGreater(len(expected), 180)
        self.assertEqual({k: found[k] for k, v in expected.items() if found[k] != found[v]}, {})

    def test_the_mpich_back_end_agrees_with_mpich_4(self):
        self.check_family(need(SYSTEM_HEADERS / "mpich/mpi.h"), "Mpich")

    def test_the_mpich_back_end_agrees_with_mpich_5(self):
        self.check_family(conda("mpich-5/include/mpi.h"), "Mpich")

    def test_the_open_mpi_back_end_agrees_with_open_mpi_4(self):
        self.check_family(need(SYSTEM_LIBRARIES / "openmpi/include/mpi.h"), "OpenMpi")

    def test_the_open_mpi_back_end_agrees_with_open_mpi_5(self):
        self.check_family(conda("openmpi-5/include/mpi.h"), "OpenMpi")


main()
