"""Compares perfconv with what perf made of a folder of recordings.

Beside each recording is RECORDING.expected.tsv, with the columns comm, object, samples and period:
perf report's sums over all events, by thread name and by the object of the sampled address.
"""
import collections
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PERFCONV = Path(os.environ.get("PERFCONV_BUILD", "build")) / "perfconv"
SUFFIX = ".expected.tsv"

Table = dict[tuple[str, str], tuple[int, int]]


def ask(command: str, recording: Path, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run([PERFCONV, command, recording, "-q", "--format", "json", "--symfs",
                               empty, "--kallsyms", os.devnull, *options], capture_output=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr.decode().strip())
    return json.loads(done.stdout)


def spelled_as_expected(path: str) -> str:
    module = re.fullmatch(r".*/(.*)\.ko(\.\w+)?", path)
    if module:
        return f"[{module[1].replace('-', '_')}]"
    if re.match(r"//anon|\[heap|\[stack|\[anon|/dev/zero|/anon_hugepage|/SYSV", path):
        return "[anon]"
    return "[kernel]" if path == "[kernel.kallsyms]" else os.path.basename(path)


def found(recording: Path) -> Table:
    table: Table = collections.defaultdict(lambda: (0, 0))
    for position, event in enumerate(ask("info", recording)["events"]):
        if not event["samples"]:
            continue
        for row in ask("stats", recording, "--by", "comm,object", "--event", str(position))["rows"]:
            if row["self_samples"]:
                key = row["comm"], spelled_as_expected(row["object"])
                table[key] = table[key][0] + row["self_samples"], table[key][1] + row["self"]
    return dict(table)


def expected(path: Path) -> Table:
    with path.open(newline="") as lines:
        return {(row["comm"], row["object"]): (int(row["samples"]), int(row["period"]))
                for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}


def differences(path: Path) -> list[str]:
    try:
        ours, perfs = found(Path(str(path).removesuffix(SUFFIX))), expected(path)
    except RuntimeError as error:
        return [str(error)]
    return [f"{key}: perf has {perfs.get(key)}, perfconv {ours.get(key)}"
            for key in sorted({*ours, *perfs}) if ours.get(key) != perfs.get(key)]


def main(corpus: str) -> int:
    paths = sorted(Path(corpus).rglob("*" + SUFFIX)) if corpus else []
    if not paths:
        sys.exit(f"No *{SUFFIX} files in '{corpus}'; say where they are with CORPUS=DIR.")
    failed = 0
    for path in paths:
        lines = differences(path)
        failed += bool(lines)
        for line in lines:
            print(f"{path}: {line}")
    print(f"conformance: {len(paths) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
