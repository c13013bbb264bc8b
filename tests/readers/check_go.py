"""Gives the output of `pgo --for go` to the tool with which `go build -pgo` reads a profile."""
import os
import re
import subprocess
from pathlib import Path

from support.product import BUILD, TESTS, run, stats

GO = BUILD / "readers/go/go"


def test_go_finds_the_hot_call(record):
    subprocess.run([GO / "bin/go", "build", "-o", "app", TESTS / "programs/calls.go"], check=True,
                   env={**os.environ, "GOROOT": str(GO), "GOTOOLCHAIN": "local"})
    run("pgo", "--for", "go", record("-g", "./app"), "-o", "default.pgo")
    (preprofile,) = GO.glob("pkg/tool/*/preprofile")
    subprocess.run([preprofile, "-i", "default.pgo", "-o", "edges"], check=True)

    # An edge is a caller, a callee, and the call's line within the caller with a weight.
    (weight,) = map(int, re.findall(r"\nmain.loop\nmain.work\n2 (\d+)", Path("edges").read_text()))
    (work,) = stats("--function", r"^main\.work$")["rows"]
    assert 0.8 * work["total_samples"] < weight <= work["total_samples"]  # signals take the rest
