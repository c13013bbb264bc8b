"""Lists what crosses the layers of docs/architecture.md, and fails if anything does.

    check_layers.py [TOP]
"""
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath
from typing import Iterator, Optional

# What each layer may include besides itself. A file is in the deepest of these that holds it.
LAYERS: dict[str, set[str]] = {
    "base": set(),
    "proto": set(),
    "parser": {"base", "proto"},
    "symbolize": {"base"},
    "profile": {"base"},
    "load": {"base", "profile", "parser", "symbolize"},
    "exporters": {"base", "proto", "profile"},
    "cli": {"base", "proto", "parser", "symbolize", "profile", "load", "exporters"},
}

LITERAL_OR_COMMENT = re.compile(r'''"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|/\*.*?\*/|//[^\n]*''',
                                re.DOTALL)
INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*(.*?)[ \t]*$", re.MULTILINE)
PRINTS_OR_EXITS = re.compile(r"\b(?:std(?:out|err)|STD(?:OUT|ERR)_FILENO)\b|(?<![\w.>])"
                             r"(?:v?printf|puts|putchar|perror|v?warnx?|v?errx?|error|assert|abort|"
                             r"_?exit|_Exit|quick_exit)(?=\s*\()")
STARTS_A_PROGRAM = re.compile(r"(?<![\w.>])"
                              r"(?:system|popen|v?fork|f?exec[lv]p?e?|posix_spawnp?)(?=\s*\()")


def layer_of(path: PurePosixPath) -> Optional[str]:
    return next((str(folder) for folder in path.parents if str(folder) in LAYERS), None)


def blanked(source: str, literals: bool) -> str:
    """Without its comments, and perhaps its literals. Every line keeps its number."""
    def blank(found: re.Match[str]) -> str:
        text = found.group()
        return " " + "\n" * text.count("\n") if literals or text.startswith("/") else text
    return LITERAL_OR_COMMENT.sub(blank, source)


def fault_of_include(top: Path, layer: str, operand: str) -> Optional[str]:
    path = PurePosixPath(operand[1:-1])
    if operand[:1] not in ('"', "<") or path.is_absolute() or ".." in path.parts:
        return "is no plain path from the top of the tree"
    if operand.startswith("<"):
        is_ours = layer_of(path) or (top / path).exists()
        return "is the project's own, and belongs in quotes" if is_ours else None
    target = layer_of(path)
    if not target:
        return "is in none of the layers; name it from the top of the tree"
    return None if target in LAYERS[layer] | {layer} else f"is not for {layer}/ to include"


def faults_in(top: Path, layer: str, source: str) -> Iterator[tuple[int, str]]:
    def line_of(found: re.Match[str]) -> int:
        return found.string.count("\n", 0, found.start()) + 1

    for found in INCLUDE.finditer(blanked(source, literals=False)):
        if fault := fault_of_include(top, layer, found.group(1)):
            yield line_of(found), f"{found.group(1)} {fault}"
    code = blanked(source, literals=True)
    for found in PRINTS_OR_EXITS.finditer(code if layer != "cli" else ""):
        yield line_of(found), f"{found.group()}: only cli/ prints or exits"
    for found in STARTS_A_PROGRAM.finditer(code):
        yield line_of(found), f"{found.group()}: perfconv starts no other program"


def find_circle(uses: dict[str, set[str]]) -> list[str]:
    """A module is a header with its source file. Gives some that include each other, if any do."""
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    top = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    files = sorted({file for layer in LAYERS for file in (top / layer).rglob("*.[ch]")})
    faults = [] if files else [f"{top}: there are no sources here"]
    uses: dict[str, set[str]] = {}
    for file in files:
        path = PurePosixPath(file.relative_to(top))
        layer = layer_of(path)
        assert layer
        source = file.read_text(encoding="utf-8")
        faults += [f"{path}:{line}: {fault}" for line, fault in faults_in(top, layer, source)]
        module = str(path.with_suffix(""))
        included = set(re.findall(r'^#include "(.*)\.h"', source, re.MULTILINE))
        uses.setdefault(module, set()).update(included - {module})
    if circle := find_circle(uses):
        faults.append(f"these modules include each other in a circle: {' > '.join(circle)}")
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
