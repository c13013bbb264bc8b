"""docs/schemas.md has exactly the columns and keys that perfconv writes, in their order."""
import collections
import csv
import json
import re

import pytest

from support.help import commands, options_of
from support.manual import TOP, spans
from support.product import run
from support.tracepoints import Traced

EVERY_KEY = "function,object,file,line,address,comm,pid,tid,cpu,category,input"
EVENTS = re.compile("^(cycles|instructions|cache-misses)_(?=self|total|per_call)")

# Between them these bring out every key. Each has the list that its CSV is.
RUNS = {
    "stats": [("rows", f"sampled --by {EVERY_KEY}"),
              ("rows", "sampled --by function,object,file,category --base sampled --across cpus"),
              ("rows", "sampled --event instructions --event cache-misses --per cycles"),
              ("rows", "branched --by address"), ("rows", "trace"),
              ("rows", "timed --weight duration")],
    "annotate": [("rows", "sampled --base sampled"), ("rows", "branched --asm"),
                 ("rows", "sampled --event instructions --event cache-misses --per cycles")],
    "info": [("events", "sampled"), ("events", "trace"), ("events", "damaged")],
    "branches": [("rows", "branched"), ("rows", "branched --by address")],
    "chains": [("shares", "branched"), ("shares", "sampled --by function"),
               *((part, f"branched --part {part}") for part in ("pairs", "curve", "frequent"))],
    "heatmap": [("cells", "trace"), ("objects", "sampled --by object"),
                ("functions", "trace --by function")],
}


def documented():
    """By command and by path, the keys in order."""
    schemas = {}
    for section in (TOP / "docs/schemas.md").read_text().split("\n## ")[1:]:
        schema = schemas[section.split()[0]] = collections.defaultdict(list)
        paths = []
        for row in re.findall(r"^\|(.*?)\|( `.*?)\|", section, re.M):
            paths = spans(row[0]) or paths
            for path in paths:
                schema[path] += spans(row[1])
    return schemas


def objects_in(value, path=""):
    if isinstance(value, dict):
        yield path or ".", list(value)
        for key, member in value.items():
            yield from objects_in(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from objects_in(member, path + "[]")


def is_in_order(keys, listed):
    rest = iter(listed)
    return all(key in rest for key in keys)


def unique(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


@pytest.mark.parametrize("command", RUNS)
def test_columns_and_keys(command, sampled, branched, with_trace, plain, tmp_path):
    timed = Traced(plain, "probe_app:f", "probe_app:f__return")
    timed.thread(100, "app")
    timed.sample("probe_app:f", 0, 100, "main", 1)
    timed.sample("probe_app:f__return", 1, 100, "main", 1)
    (tmp_path / "damaged").write_text("main;[unknown] 3\nno count\n")
    inputs = {"sampled": sampled, "branched": branched, "trace": with_trace,
              "timed": timed.write("timed.data")}
    schema, written = documented()[command], collections.defaultdict(set)
    for list_name, line in RUNS[command]:
        arguments = [command, *(inputs.get(word, word) for word in line.split())]
        answer = json.loads(run(*arguments, "--format", "json", status=(0, 3)).out,
                            object_pairs_hook=unique)
        for path, keys in objects_in(answer):
            keys = [EVENTS.sub("EVENT_", key) for key in keys]
            assert is_in_order(dict.fromkeys(keys), schema[path]), (line, path, keys)
            written[path].update(keys)

        table = list(csv.reader(run(*arguments, "--format", "csv", status=(0, 3)).out.splitlines()))
        rows = answer[list_name]
        assert table[0] == [key for key, value in rows[0].items() if not isinstance(value, list)]
        assert len(table) == len(rows) + 1
    assert written == {path: set(keys) for path, keys in schema.items()}


def test_no_command_with_json_is_left_out():
    has_json = {command for command in commands() if "--format" in options_of(command)}
    assert has_json == set(documented()) == set(RUNS)
