"""Reads an API's manifest.ini. docs/adding-a-library.md describes its sections."""

import configparser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
APIS = ROOT / "src/apis"

Section = dict[str, str]


@dataclass(frozen=True)
class Manifest:
    folder: Path
    sections: dict[str, Section]

    @staticmethod
    def read(folder: Path) -> "Manifest":
        parser = configparser.ConfigParser(interpolation=None, delimiters="=")
        parser.optionxform = str  # type: ignore[assignment]
        parser.read(folder / "manifest.ini", encoding="utf-8")
        sections = {
            name: {key: " ".join(value.split()) for key, value in parser[name].items()}
            for name in parser.sections()
        }
        return Manifest(folder, sections)

    @property
    def name(self) -> str:
        return self.folder.name

    def get(self, section: str, key: str, default: str = "") -> str:
        return self.sections.get(section, {}).get(key, default)

    def each(self, kind: str) -> Iterator[tuple[str, Section]]:
        """The sections such as `[provider mkl]`, with the second word of each heading."""
        for heading, section in self.sections.items():
            if heading.startswith(kind + " "):
                yield heading.removeprefix(kind + " "), section

    def providers(self) -> Iterator[Section]:
        for name, own in self.each("provider"):
            like = Manifest.read(APIS / own["like"]).sections if "like" in own else {}
            merged = {"name": name, **like.get(f"provider {name}", {}), **own}
            yield {key: value for key, value in merged.items() if key != "like"}

    @property
    def header_folder(self) -> Path:
        """Holds the table's header, and the drop-in headers under compat/<api>/."""
        own = self.folder / "include"
        return own if own.is_dir() else ROOT / "include/latebind"

    @property
    def table_header(self) -> str:
        """As latebind's own sources include it."""
        base = ROOT / ("src" if self.header_folder.is_relative_to(APIS) else "include")
        usual = (self.header_folder / f"{self.name}_table.h").relative_to(base)
        return self.get("api", "table_header", str(usual))
