"""The ABI as lines of text. As a program, adds the new ones to the baseline."""

import re
from pathlib import Path

from conformance.probe import evaluate
from support.harness import BUILD, CC, OWN_HEADERS, SOURCE, run

BASELINE = Path(__file__).with_name("baseline.txt")
HEADERS = [
    BUILD / "include/latebind/compat/nccl/nccl.h",
    SOURCE / "include/latebind/compat/blas/cblas.h",
    SOURCE / "include/latebind/compat/mpi/mpi.h",
    SOURCE / "include/latebind/compat/mpi/mpi-ext.h",
    *sorted(
        set(SOURCE.glob("include/latebind/*.h")) - {SOURCE / "include/latebind/cublas_labels.h"}
    ),
]
# Programs index arrays of these, or pass them by value.
FIXED_SIZES = ["latebind_detail", "latebind_stub_argument", "MPI_Status", "ncclUniqueId"]
NO_CUDA = "-DLATEBIND_NO_CUDA_HEADERS"


def declarations():
    """The text of our headers, without the system's."""
    includes = [part for header in HEADERS for part in ("-include", header)]
    text = run(*CC, "-E", "-xc", NO_CUDA, *OWN_HEADERS, *includes, "/dev/null").stdout
    parts = re.split(r'^# \d+ ".*"(.*)\n', text, flags=re.M)[1:]
    return "".join(
        part for flags, part in zip(parts[::2], parts[1::2], strict=True) if "3" not in flags
    )


def names_in(declaration):
    pointer = re.search(r"\(\*(\w+)\)", declaration)
    return (
        [pointer[1]] if pointer else re.findall(r"(\w+)(?:\[.*\])?\s*(?:,|$)", declaration.strip())
    )


def current():
    """Each export, member and constant, with its mangled type, offset or value."""
    text = declarations()
    questions = {}
    for body, name in re.findall(r"typedef struct[\w ]*\{([^{}]*)\} (\w+);", text):
        for member in (each for part in body.split(";") for each in names_in(part)):
            kind = f"typeid(decltype({name}::{member})).name()"
            questions[f"{name}.{member}"] = f'value(offsetof({name}, {member})) + " " + {kind}'
    for name in FIXED_SIZES:
        questions[f"sizeof({name})"] = f"value(sizeof({name}))"
    for name in re.findall(r"^MPI_\w+", (SOURCE / "src/apis/mpi/constants.txt").read_text(), re.M):
        questions[name] = f"value({name})"
    for body in re.findall(r"enum[\w ]*\{([^{}]*)\}", text):
        for name in re.findall(r"(?:^|,)\s*(\w+)", body):
            questions[name] = f"value({name})"

    exports = run("nm", "-D", "--defined-only", "-j", BUILD / "src/liblatebind.so").stdout.split()
    declared = set(re.findall(r"(latebind_\w+)\(", text))
    for name in declared.intersection(exports):
        questions[name] = f"std::string(typeid({name}).name())"
    answers = evaluate(HEADERS, list(set(questions.values())), NO_CUDA)
    facts = {name: answers[question] for name, question in questions.items()}

    # An entry point has the type of its table's member, so it is a mark on that line.
    members = {
        name.partition(".")[2].removeprefix("legacy_"): name for name in facts if "_table." in name
    }
    for export in sorted(set(exports) - declared):
        name = export.removeprefix("latebind_")
        # A function whose arguments changed meaning has a second symbol, and a second member.
        if "MPI_" in name:
            is_superseded = f"{export}_v2" in exports
            name = (
                re.sub("(_c)?$", r"_v1\1", name, count=1)
                if is_superseded
                else name.removesuffix("_v2")
            )
        if member := members.get(name) or members.get(name.removeprefix("P")):
            facts[member] += " exported" if name in members else " profiled"
        else:
            facts[export] = "exported"
    return {f"{name} {answer}" for name, answer in facts.items()}


def recorded():
    return set(BASELINE.read_text().splitlines())


if __name__ == "__main__":
    BASELINE.write_text("".join(f"{fact}\n" for fact in sorted(recorded() | current())))
