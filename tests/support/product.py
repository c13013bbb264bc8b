"""Runs perfconv as a user would."""
import collections
import json
import os
import signal
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("PERFCONV_BUILD", TESTS.parent / "build")).resolve()
PERFCONV = BUILD / "perfconv"


def run(*arguments, status=0, program=PERFCONV, **more):
    """Checks the exit status, and gives `out` and `err` as text. Invalid UTF-8 is a failure."""
    if "input" not in more:
        more.setdefault("stdin", subprocess.DEVNULL)
    more.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([program, *map(str, arguments)], stderr=subprocess.PIPE, timeout=120,
                          **more)
    done.err = done.stderr.decode()
    assert done.returncode in (status if isinstance(status, tuple) else (status,)), done.err
    assert "Sanitizer" not in done.err and "runtime error" not in done.err, done.err
    done.out = "" if (done.stdout or b"").startswith(b"\x1f\x8b") else (done.stdout or b"").decode()
    return done


def hears_interrupts():
    """For preexec_fn: a shell has its background jobs ignore SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def parse_folded(text):
    return collections.Counter({stack: int(weight) for stack, weight in
                                (line.rsplit(" ", 1) for line in text.splitlines())})


def folded(*arguments, **more):
    return parse_folded(run("folded", *arguments, **more).out)


def counts(*arguments, **more):
    return folded("--weight", "samples", *arguments, **more)


def info(*arguments, **more):
    return json.loads(run("info", "--format", "json", *arguments, **more).out)


def stats(*arguments, **more):
    return json.loads(run("stats", "--format", "json", *arguments, **more).out)


def gap_codes(*arguments, **more):
    return {gap["code"] for gap in info(*arguments, **more)["gaps"]}


def share(stacks, *parts):
    """The share of the weight whose stacks have all of these in them."""
    found = sum(weight for stack, weight in stacks.items() if all(part in stack for part in parts))
    return found / sum(stacks.values())
