"""Runs every example of the README, of docs/ and of --help.

An example finds ./app and the inputs that it names. One that needs hardware or hosts says so in a
comment, `<!-- needs Intel PT -->`. Only what is lacking is then stood in for: perfconv still runs.
One that records a running process or the whole machine records ./app instead.

The tutorial's commands run in order, on the tutorial's own program.
"""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.help import commands, examples_of
from support.hpctoolkit import experiment, program
from support.manual import PAGES, TOP, Example, examples, session
from support.product import BUILD, run
from support.programs import need

RECORDINGS = """perf.data old.data new.data a.data b.data a b run1.data run2.data run3.data
    rank0.data rank1.data night/node1/perf.data night/node2/perf.data night/a.data
    recordings/perf.data.2026123111001196 recordings/perf.data.2026123111011196""".split()
PROFILES = """old-1.pb.gz old-2.pb.gz old-3.pb.gz new-1.pb.gz new-2.pb.gz new-3.pb.gz
    profiles/perf.data.2026123110501196.pb.gz profiles/perf.data.2026123111001196.pb.gz""".split()
TUTORIAL = TOP / "docs/tutorial.md"
OTHER_TARGET = re.compile(r"^(perf record .*) (?:-a|-p PID)(?: -- sleep \d+)?$", re.M)

# Without --no-bpf-event, perf takes a second to end.
ALWAYS = """
perf() { command perf "$1" --no-bpf-event "${@:2}"; }
pprof() { go tool pprof "$@"; }
less() { cat; }
make() { echo 'An example may not both build and convert.' >&2; exit 1; }
"""
NO_PERF = "perf() { :; }"  # perf.data is there already

# For each need, what stands in for it, and the fixture that makes the recordings.
STAND_INS = {
    None: ("", "sampled"),
    "a PMU": (NO_PERF, "sampled"),
    "branch stacks": (NO_PERF, "branched"),
    "Intel PT": (NO_PERF, "with_trace"),
    "a Go program": (NO_PERF, "of_go"),
    "another host": ('ssh() { shift; sh -c "$*"; }', "sampled"),
    "MPI": ('mpirun() { shift 2; PMI_RANK=0 "$@"; PMI_RANK=1 "$@"; }', "sampled"),
}
NEEDS_OF_COMMANDS = {"branches": "branch stacks", "chains": "branch stacks", "trace": "Intel PT",
                     "pgo --for go": "a Go program", "pgo --for": "Intel PT"}


def all_examples():
    found = [example for page in PAGES if page != TUTORIAL for example in examples(page)]
    for command in [[], *([command] for command in commands())]:
        found += [Example("--help", line, None) for line in examples_of(*command)]

    # --help has no comments, and a command's bare name in a sentence needs none.
    def with_needs(example):
        implied = [needs for command, needs in NEEDS_OF_COMMANDS.items()
                   if f"perfconv {command}" in example.script]
        return example._replace(needs=example.needs or next(iter(implied), None))
    return list(dict.fromkeys(map(with_needs, found)))


def copy_to(names, source):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, name)


def lay_out_inputs(app, recording, script):
    copy_to(RECORDINGS, recording)
    if "old-1.pb.gz" in script or "old-*" in script or "profiles/" in script:
        run("pprof", recording, "-o", "home/profile.pb.gz")
        copy_to(PROFILES, "home/profile.pb.gz")
    for name in ("app", "solver", "orders", "old/app", "new/app"):
        Path(name).parent.mkdir(exist_ok=True)
        os.symlink(app, name)
    Path("out.perf").write_text("app 100 1.000000: 1 cycles:\n\t1139 main (/opt/app)\n")
    Path("out.folded").write_text("main;parse 3\n")
    for name in ("root", "rootfs", "builds", "keywords"):
        Path(name).mkdir()
    Path("keywords/memory_keywords").write_text("parse\n")
    Path("hpctoolkit-app-database").mkdir()
    Path("hpctoolkit-app-database/experiment.xml").write_bytes(
        experiment(["CPUTIME (sec).[0,0] (I)", "CPUTIME (sec).[0,0] (E)"], program()))


def run_script(script):
    """Its output is no pipe, since perf would write its recordings there."""
    return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=300,
                          env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})


@pytest.mark.parametrize("example", all_examples(),
                         ids=lambda example: f"{example.source}: {example.script.strip()[:50]}")
def test_example(example, app, request):
    stand_in, fixture = STAND_INS[example.needs]
    lay_out_inputs(app, request.getfixturevalue(fixture), example.script)
    for tool, word in (("jq", "jq "), ("parallel", "parallel "), ("go", "pprof -top")):
        if word in example.script:
            need(tool)
    if "perf record" in example.script and stand_in != NO_PERF:
        request.getfixturevalue("perf")
        os.remove("perf.data")
    script = OTHER_TARGET.sub(r"\1 ./app", example.script)
    done = run_script(f"{ALWAYS}\n{stand_in}\n{script}")
    assert done.returncode == 0, f"{script}\n{done.stderr}"


def test_the_tutorial_leads_to_the_lines_that_it_shows(perf):
    need("cc")
    shutil.copy(TOP / "docs/orders.c", ".")
    # With large buffers, a busy machine does not lose the records that name the threads.
    done = run_script('perf() { command perf "$1" --no-bpf-event -m 2048 "${@:2}"; }\n'
                      f"exec > output\n{session(TUTORIAL)}")
    assert done.returncode == 0, done.stderr
    output = Path("output").read_text()
    assert "34          if (catalog[i].id == id)" in output
    assert "44      wait_for_disk();" in output


def test_the_source_in_the_tutorial_is_the_programs():
    page, source = TUTORIAL.read_text(), (TOP / "docs/orders.c").read_text()
    annotated = re.findall(r"^.{30,} (\d\d)  (.*[;{})])$", page, re.M)
    assert len(annotated) > 10
    for number, text in annotated:
        assert source.splitlines()[int(number) - 1] == text
    (fix,) = re.findall(r"```c\n(.*?)```", page, re.S)
    assert fix in source.split("#else")[1]


def test_a_stale_example_would_fail(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A page\n\n    perfconv stats --gone | cat\n    true\n\n"
                    "<!-- needs MPI -->\n```sh\nls\nperfconv gone\n```\n\n"
                    "```console\n$ perfconv stats \\\n    --gone\nperfconv: its output\n```\n\n"
                    "```text\nperfconv COMMAND\n```\n\n| `ls` | `perfconv folded --gone` |\n")
    found = list(examples(page))
    assert [example.needs for example in found] == [None, "MPI", None, None]
    assert [run_script(example.script).returncode for example in found] == [2, 2, 2, 2]
