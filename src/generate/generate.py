"""Usage: generate.py FOLDER OUTPUT...

Writes the named files for the API whose functions.txt is in FOLDER.
"""

import importlib
import sys
from pathlib import Path

from description import read_functions
from interface import Interface
from manifest import Manifest
from outputs import files_of


def describe(folder: Path) -> Interface:
    """By the folder's generate_<api>.py if it has one, and else from plain C prototypes."""
    functions = read_functions(folder / "functions.txt")
    if not (folder / f"generate_{folder.name}.py").exists():
        return Interface(folder.name, functions, prototypes=functions)
    sys.path.append(str(folder))
    interface: Interface = importlib.import_module(f"generate_{folder.name}").describe(functions)
    return interface


def generate(folder: Path) -> dict[str, str]:
    """The text of each file, by name."""
    notice = f"/* Generated from latebind's description of {folder.name}. Do not edit. */"
    files = files_of(describe(folder), Manifest.read(folder))
    return {name: "\n".join([notice, *lines, ""]) for name, lines in files.items()}


def main(folder: str, *outputs: str) -> None:
    files = generate(Path(folder).resolve())
    for output in map(Path, outputs):
        # An unchanged file keeps its date, so that nothing is compiled again.
        if not output.exists() or output.read_text(encoding="utf-8") != files[output.name]:
            output.write_text(files[output.name], encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
