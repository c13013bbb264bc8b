"""Compares perfconv with what perf made of a folder of recordings.

Beside each recording is RECORDING.expected.tsv, with the columns comm, object, samples and period:
perf report's sums over all events, by thread name and by the object of the sampled address.
A recording without one is compared if it has an Intel PT trace, by its counts of packets.
"""
import collections
import csv
import json
import os
import re
import shutil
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
        if not event["samples"] or event["name"] in ("off-cpu", "wall", "elapsed"):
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


def branch_differences(recording: Path) -> list[str]:
    """Compares each edge with perf script's, if perf is here and can read the recording."""
    events = [str(position) for position, event in enumerate(ask("info", recording)["events"])
              if event["branch_stacks"] and event["samples"]]
    if not events or not shutil.which("perf"):
        return []
    script = subprocess.run(["perf", "script", "-f", "-i", recording, "--no-itrace", "-F",
                             "brstack"],
                            capture_output=True, text=True)
    if script.returncode:
        print(f"{recording}: this perf cannot list its branches, so they are not compared")
        return []
    balance: collections.Counter[tuple[str, str, str]] = collections.Counter()
    for source, target, prediction, cycles in re.findall(
            r"(0x\w+)/(0x\w+)/(.)/./\S/(\d+)", script.stdout):
        if (source, target) != ("0x0", "0x0"):
            balance.update({(source, target, "count"): 1, (source, target, "cycles"): int(cycles),
                            (source, target, "mispredicted"): int(prediction == "M")})
    for event in events:
        for row in ask("branches", recording, "--by", "address", "--event", event)["rows"]:
            for column in ("count", "cycles", "mispredicted"):
                balance[row["from"], row["to"], column] -= row[column] or 0
    return [f"{key}: perf has {more} more" for key, more in balance.items() if more][:10]


def has_trace(path: Path) -> bool:
    with path.open("rb") as file:
        is_recording = file.read(8) == b"PERFILE2"
    return is_recording and ask("info", path)["inputs"][0]["aux_kind"] == "Intel PT"


def packet_differences(recording: Path) -> list[str]:
    ours = subprocess.run([PERFCONV, "trace", "--packets", recording], capture_output=True,
                          text=True)
    dump = subprocess.run(["perf", "report", "-f", "-D", "-i", recording], capture_output=True,
                          text=True, errors="replace").stdout
    perfs = collections.Counter(re.findall(r"^\.  \w{8}:  (?:\w\w +)+([A-Z][\w.]+)", dump, re.M))
    balance = collections.Counter(perfs)
    balance.subtract(line.split()[1] for line in ours.stdout.splitlines())
    del balance["PAD"]  # perf lists a run of them once
    if ours.returncode or not perfs:
        return [ours.stderr.strip() or "perf lists no packets"]
    return [f"{name}: perf has {more} more" for name, more in balance.items() if more]


def differences(path: Path) -> list[str]:
    recording = Path(str(path).removesuffix(SUFFIX))
    try:
        ours, perfs = found(recording), expected(path)
        lines = branch_differences(recording)
    except RuntimeError as error:
        return [str(error)]
    return lines + [f"{key}: perf has {perfs.get(key)}, perfconv {ours.get(key)}"
                    for key in sorted({*ours, *perfs}) if ours.get(key) != perfs.get(key)]


def main(corpus: str) -> int:
    paths = sorted(Path(corpus).rglob("*" + SUFFIX)) if corpus else []
    if not paths:
        sys.exit(f"No *{SUFFIX} files in '{corpus}'; say where they are with CORPUS=DIR.")
    paths += [path for path in sorted(Path(corpus).rglob("*"))
              if path.is_file() and Path(f"{path}{SUFFIX}") not in paths and has_trace(path)]
    failed = 0
    for path in paths:
        lines = differences(path) if path.name.endswith(SUFFIX) else packet_differences(path)
        failed += bool(lines)
        for line in lines:
            print(f"{path}: {line}")
    print(f"conformance: {len(paths) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
