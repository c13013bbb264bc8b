"""Runs perfconv with little memory, and makes inputs that stand for much."""
import functools
import resource
import subprocess

import pytest

from .product import PERFCONV, run
from .programs import need

MIB = 2**20


@functools.cache
def is_sanitized():
    return any(mark in PERFCONV.read_bytes() for mark in (b"__asan_init", b"__tsan_init"))


def is_instrumented():
    """Such a build is many times slower, and gets smaller inputs."""
    return is_sanitized() or b"__gcov_init" in PERFCONV.read_bytes()


def within(megabytes):
    """A preexec_fn that does what `ulimit -v` does."""
    if is_sanitized():
        pytest.skip("a sanitizer reserves terabytes of addresses")
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * MIB, megabytes * MIB))


def within_a_gigabyte():
    """For preexec_fn. A sanitizer reserves terabytes of addresses, so it gets no limit."""
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def run_limited(*arguments, **more):
    """Each thread's stack counts against the limit, so their number is fixed."""
    is_sanitized()  # so that each child need not find out
    done = run(*arguments, "-j", 2, preexec_fn=within_a_gigabyte, **more)
    assert "out of memory" not in done.err
    return done


@functools.cache
def packed(program, data):
    return subprocess.run([need(program), "-c"], input=data, capture_output=True,
                          check=True).stdout


def bomb(program, head, filling, size=8 * 2**30):
    """gzip, xz and zstd all read frames in a row as one, so little has to be compressed."""
    piece = filling * (8 * MIB // len(filling))
    return packed(program, head) + packed(program, piece) * (size // len(piece))


def make_huge(path, start=b""):
    """A terabyte, which takes no room."""
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(2**40)
