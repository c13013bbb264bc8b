"""What perfconv's --help lists."""
import re

from .product import run


def commands():
    listed = run("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listed.splitlines()]


def options_of(command):
    return set(re.findall(r"^ {2}(?:-\w,| {3}) (--[\w-]+)", run(command, "--help").out, re.M))


def examples_of(*command):
    listed = run(*command, "--help").out.split("Examples:\n")[1].split("\n\n")[0]
    return [line.strip() for line in listed.splitlines()]
