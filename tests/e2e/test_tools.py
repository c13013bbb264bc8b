"""The project's own checks catch what they are there to catch."""
import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.product import TESTS


def tool(name, *arguments):
    return subprocess.run([sys.executable, TESTS / "tools" / name, *arguments],
                          capture_output=True, text=True)


def check_layers(path, source):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(f"/* A comment\n * of two lines. */\n{source}\n")
    return tool("check_layers.py")


@pytest.mark.parametrize("path, source", [
    ("base/a.c", '#include "parser/source.h"'),
    ("base/a.c", '  #  include "parser/source.h" /* not #include "base/base.h" */'),
    ("base/a.h", '#include "base/../cli/options.h"'),
    ("base/a.c", '#include "../cli/options.h"'),
    ("base/a.c", "#include <cli/options.h>"),
    ("base/a.c", "#include SOME_HEADER"),
    ("parser/pt/a.c", '#include "symbolize/object.h"'),
    ("parser/pt/a.c", '#include "flow.h"'),
    ("symbolize/a.c", '#include "parser/perfdata/format.h"'),
    ("symbolize/a.c", '#include "proto/profile.pb-c.h"'),
    ("profile/a.c", '#include "load/load.h"'),
    ("profile/other/load/a.c", '#include "parser/source.h"'),
    ("load/pt/a.c", '#include "proto/profile.pb-c.h"'),
    ("load/a.c", '#include "exporters/common/grid.h"'),
    ("exporters/stats/a.c", '#include "load/pt/count/tree.h"'),
    ("cli/a.c", '#include "tests/unit/unit.h"'),
    ("parser/a.c", 'void f(void) { fputs("/*", stderr); }'),
    ("exporters/a.c", 'void f(void) { printf("x"); }'),
    ("base/a.c", "void f(void) { write(STDOUT_FILENO, 0, 0); }"),
    ("symbolize/a.c", "void f(void) { exit (1); }"),
    ("profile/a.c", "void f(int x) { assert(x); }"),
    ("cli/a.c", 'void f(void) { system("true"); }'),
])
def test_a_breach_of_the_layers_is_named_with_its_line(path, source):
    done = check_layers(path, source)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{path}:3: ") and done.stdout.count("\n") == 1


@pytest.mark.parametrize("path, source", [
    ("load/pt/a.c", '#include "symbolize/object.h" /* why */\n#include <sys/stat.h>'),
    ("exporters/a.c", '#include "profile/profile.h"\n#include "proto/profile.pb-c.h"'),
    ("base/a.c", 'void f(void) { out_printf(out, "exit(1) to stderr"); /* abort() */ }'),
    ("cli/a.c", 'void f(void) { fputs("x", stderr); _exit(1); }'),
])
def test_what_the_layers_allow_passes(path, source):
    done = check_layers(path, source)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_folder_without_sources_does_not_pass():
    assert tool("check_layers.py").returncode == 1


def test_coverage_is_summed_by_folder_and_held_to_its_floor():
    Path("summary.json").write_text(json.dumps({"files": [
        {"filename": name, "line_total": total, "line_covered": covered}
        for name, total, covered in [("cli/a.c", 50, 40), ("base/a.c", 30, 30),
                                     ("cli/batch/a.c", 20, 20)]]}))
    done = tool("sum_coverage.py", "summary.json", "90")
    assert done.returncode == 0
    assert [line.split() for line in done.stdout.splitlines()[1:]] == [
        ["base/", "30", "0", "100.0%"], ["cli/", "70", "10", "85.7%"],
        ["total", "100", "10", "90.0%"]]
    assert tool("sum_coverage.py", "summary.json", "90.1").returncode == 1


def test_a_circle_of_includes_is_refused():
    Path("base").mkdir()
    Path("base/a.c").write_text('#include "base/a.h"\n#include "base/b.h"\n')
    Path("base/b.h").write_text("")
    assert tool("check_layers.py").returncode == 0
    Path("base/b.c").write_text('#include "base/a.h"\n')
    assert "in a circle" in tool("check_layers.py").stdout
