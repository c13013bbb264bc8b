"""The outside programs that tests run, and what happens when a machine lacks one."""
import os
import re
import shutil
import subprocess
from unittest import SkipTest

# All that `make check` runs: perf, gcc with its binutils, and what every Linux system has.
BASIC = {"perf", "gcc", "addr2line", "nm", "objcopy", "objdump", "readelf", "strip", "gzip",
         "unshare"}


def is_quick():
    return bool(os.environ.get("PERFCONV_QUICK"))


def unavailable(reason):
    """A machine may lack something, but CI must run every test."""
    assert os.environ.get("CI") != "true", f"cannot be skipped under CI=true: {reason}"
    raise SkipTest(reason)


def need(program):
    """Gives back the program's name, or skips the test."""
    if is_quick() and program not in BASIC:
        raise SkipTest(f"make check does not run {program}")
    if not shutil.which(program):
        unavailable(f"{program} is not installed")
    return program


def need_compiler(command):
    """The words of a compiler's command line, once it and the linker that it names are there."""
    words = command.split()
    for linker in re.findall(r"-fuse-ld=(lld|gold)", command):
        need(f"ld.{linker}")
    return [need(words[0]), *words[1:]]


def output(program, *arguments):
    return subprocess.run([need(program), *arguments], check=True, capture_output=True,
                          text=True).stdout
