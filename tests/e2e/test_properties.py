"""What holds of any input, tried on inputs that are made by chance from fixed seeds."""
import base64
import collections
import csv
import gzip
import json
import lzma
import random
import re
from pathlib import Path

import pytest

from support import specimens, writer
from support.product import TESTS, folded, info, parse_folded, run, stats
from support.writer import TEXT, Event, Recording

WORDCOUNT = TESTS / "fixtures/demo/wordcount"
COMMANDS = ["folded", "folded --tid --srcline", "flamegraph", "flamegraph --flamechart", "pprof",
            "stats", "stats --function .", "info", "branches", "chains", "heatmap", "report",
            "callgrind"]
SEEDS = range(4)

SOUND = {
    "file": lambda _: specimens.sampled(WORDCOUNT).as_file(),
    "big-endian pipe": lambda _: specimens.sampled(WORDCOUNT, endian=">").as_pipe(),
    "-z": lambda _: specimens.sampled(WORDCOUNT).as_file(compress=writer.COMPRESSED),
    "xz": lambda _: lzma.compress(specimens.sampled(WORDCOUNT).as_file()),
    "stack copies": lambda _: specimens.with_stack_copies(WORDCOUNT).as_pipe(),
    "branch stacks": lambda _: specimens.with_branches(WORDCOUNT).as_file(),
    "group": lambda _: specimens.of_a_group(WORDCOUNT).as_pipe(),
    "trace": lambda paths: specimens.traced(paths).as_file(),
    "trace by CPU": lambda paths: specimens.traced(paths, **specimens.TRACE_FORMS[1]).as_pipe(),
    "pprof": lambda _: gzip.decompress(
        run("pprof", input=specimens.of_a_group(WORDCOUNT).as_file()).stdout),
    "hpctoolkit": lambda _: specimens.experiments()[0],
}


@pytest.fixture
def symbols():
    Path("kallsyms").write_bytes(specimens.KALLSYMS)
    return ["--kallsyms", "kallsyms"]


@pytest.fixture
def as_written(symbols):
    """Options for chains that were made by chance, which no program could have."""
    return [*symbols, "--no-infer"]


def spoiled(sound, chance):
    if chance.random() < 0.25:
        return sound[:chance.randrange(len(sound))]
    data = bytearray(sound)
    # Much of a recording is padding, so half of the flips go beside a byte that is not.
    telling = [at for at, byte in enumerate(sound) if byte]
    for _ in range(chance.randint(1, 4)):
        at = chance.choice([chance.randrange(len(data)), chance.choice(telling) - 1])
        data[at] = chance.choice([0, 0x7f, 0xff, data[at] ^ 1 << chance.randrange(8)])
    return bytes(data)


@pytest.mark.parametrize("kind", SOUND)
def test_no_cut_or_flipped_byte_does_harm(kind, built, symbols):
    sound = SOUND[kind](built("paths.S", "-nostdlib -static", "x86_64-linux-gnu-gcc"))
    assert folded(*symbols, input=sound)
    chance = random.Random(kind)
    commands = COMMANDS + ["trace", "trace --instructions"] * kind.startswith("trace")
    for command in commands * 3:
        Path("spoiled").write_bytes(spoiled(sound, chance))
        done = run(*command.split(), *symbols, "spoiled", status=(0, 1, 3))
        assert done.returncode == 0 or "spoiled: " in done.err
        assert done.returncode == 1 or done.stdout or command.startswith("trace")


def write_by_chance(path, chance):
    """Gives the stacks that it wrote, as folded text would have them, and how many samples."""
    recording = Recording([Event("cycles", 0)], endian=chance.choice("<>"))
    recording.kernel()
    for pid in range(1, 4):
        app = recording.start(pid, f"app{pid % 2}", WORDCOUNT, with_id=True)
        recording.mmap(pid, 0x1000, 0x1000, "/gone/lib.so")
    places = {name: app.start(name) + 1 for name in ("main", "merge", "allocate", "same_word")}
    places.update({"[lib.so]": 0x1010})
    stacks, count = collections.Counter(), chance.randint(1, 300)
    for _ in range(count):
        pid, period = chance.randint(1, 3), chance.randint(1, 10**chance.randrange(10))
        frames = ["main", *chance.choices(list(places), k=chance.randrange(6))]
        kernel = ["_text"] * chance.randrange(2)
        recording.sample(pid, [places[name] for name in reversed(frames)],
                         [TEXT + 0x10] * len(kernel), period=period, cpu=chance.randrange(4))
        stacks[";".join([f"app{pid % 2}", *frames, *kernel])] += period
        if chance.random() < 0.05:
            recording.round()
    recording.write(Path(path), pipe=chance.random() < 0.5)
    return stacks, count


def total_in_report(page):
    packed = re.findall(r'<script type="text/plain" class="\w+">(.*?)</script>', page)[1]
    job = json.loads(gzip.decompress(base64.b64decode(packed)).split(b"\0")[0])
    return job["events"][0]["total"]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_output_has_the_total_that_was_written(seed, as_written, pprof):
    stacks, count = write_by_chance("perf.data", random.Random(seed))
    total = stacks.total()

    def output(*command):
        return run(*command, *as_written, "-j", 1 + seed).out

    assert parse_folded(output("folded")) == stacks
    assert parse_folded(output("folded", "--weight", "samples")).total() == count
    for options in ([], ["--reverse"], ["--flamechart"]):
        assert re.search(rf"<title>all \({total:,} ", output("flamegraph", *options))
    for keys in ("function", "pid,cpu", "object", "line", "category"):
        rows = csv.DictReader(output("stats", "--by", keys, "--format", "csv").splitlines())
        assert sum(int(row["self"]) for row in rows) == total
    assert [(event["period"], event["samples"]) for event in info(*as_written)["events"]] == [
        (total, count)]
    shares = json.loads(output("chains", "--format", "json"))["shares"]
    assert sum(share["cycles"] for share in shares) == total
    heat = json.loads(output("heatmap", "--format", "json"))
    assert heat["working_set"]["hits"] == count
    assert total_in_report(output("report")) == total
    output("pprof", "-o", "out.pb.gz")
    assert f"of {total} total" in pprof("-top", "-symbolize=none", "out.pb.gz")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["folded", "pprof"])
def test_merging_is_associative(seed, form, as_written):
    chance = random.Random(seed)
    names = [f"{number}.data" for number in range(5)]
    whole = sum((write_by_chance(name, chance)[0] for name in names), collections.Counter())

    def merge(parts):
        name = "+".join(parts) + "." + form
        run(form, *as_written, *parts, "-o", name)
        return name

    def merged(parts):
        cut = chance.randrange(1, len(parts)) if parts[1:] else None
        return merge([merged(parts[:cut]), merged(parts[cut:])] if cut else parts)

    one, other = (merged(chance.sample(names, len(names))) for _ in range(2))
    assert folded(one) == folded(other) == folded(*as_written, *names) == whole
    assert stats(one)["rows"] == stats(other)["rows"]


@pytest.mark.parametrize("seed", SEEDS)
def test_folded_text_and_pprof_give_back_what_went_in(seed):
    chance = random.Random(seed)
    letters = ["a", "b", "::", "<", "(", ",", '"', "&", "é", "→", "\\", " 7", "[", "-", ".", "#"]
    names = ["f" + "".join(chance.choices(letters, k=chance.randrange(6))) for _ in range(30)]
    stacks = {";".join(chance.choices(names, k=chance.randint(1, 20))) + ";end":
              f"{chance.randint(1, 10**6)}" + chance.choice(["", ".5", ".125"]) * (seed % 2)
              for _ in range(300)}
    lines = [f"{stack} {count}\n".encode() for stack, count in stacks.items()]
    text = b"".join(sorted(lines))
    assert run("folded", input=b"".join(lines)).stdout == text
    profile = run("pprof", input=text).stdout
    assert run("folded", input=profile).stdout == text
    assert run("folded", input=run("pprof", input=profile).stdout).stdout == text


@pytest.mark.parametrize("seed", SEEDS)
def test_a_profile_gives_back_its_recording(seed, symbols):
    write_by_chance("perf.data", random.Random(seed))
    run("pprof", *symbols, "-o", "out.pb.gz")
    for options in ("--tid --all --srcline --addrs", "--weight samples --pids 2"):
        assert (run("folded", "out.pb.gz", *options.split()).out
                == run("folded", *symbols, *options.split()).out)
