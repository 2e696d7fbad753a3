"""Usage: generate.py API OUTPUT...

Writes the named files for one API. The module of that name says what they hold.
"""

import importlib
import re
import sys
from pathlib import Path

from interface import Interface


def main(api: str, *outputs: str) -> None:
    root = Path(__file__).resolve().parents[2]
    interface: Interface = importlib.import_module(api).describe(root)
    files = interface.files(sum(bool(re.search(r"_forwarders_\d+\.S$", o)) for o in outputs))
    notice = f"/* Generated from latebind's description of {api}. Do not edit. */"
    for output in map(Path, outputs):
        output.write_text("\n".join([notice, *files[output.name], ""]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
