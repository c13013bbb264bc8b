"""Converting to pprof on each host and merging those equals converting everything at once."""
import collections
import re
from pathlib import Path

import pytest

from support.product import folded, run, stats
from support.writer import TEXT, Event, Recording

FIELDS = "identifier ip tid time period callchain"


@pytest.fixture
def hosts(nest):
    """Three recordings with inlined, kernel, JIT, unnamed and truncated frames."""
    def write(*names_by_host):
        Path("symbols").write_text(f"{TEXT:x} T _text\n{TEXT + 16:x} T work\n")
        for host, names in enumerate(names_by_host):
            recording = Recording([Event(name.strip("!"), 0, fields=FIELDS, max_stack=5)
                                   for name in names.split()], host=f"node{host}")
            recording.kernel()
            app = recording.start(100 + host % 2, f"my app{host % 2}", nest, with_id=True,
                                  base=0x7f0000000000 + (host << 24))
            recording.mmap(100 + host % 2, 0x5000, 0x1000, "/gone/libgone.so")
            recording.mmap(100 + host % 2, 0x7000, 0x1000, "//anon")
            stacks = [([at, *app.stack("main", "outer")], [])
                      for at in range(app.start("leaf") + host, app.end("leaf"), 5)]
            stacks += [([leaf + host, *app.stack("main")], []) for leaf in (0x10, 0x5010, 0x7010)]
            stacks += [(app.stack(*["recurse"] * 5), []), (app.stack("main"), [TEXT + 20])]
            for event, name in enumerate(names.split()):
                for number, (user, kernel) in enumerate(stacks * (name[0] != "!")):
                    recording.sample(100 + host % 2, user, kernel, event=event,
                                     period=1000 * event + 7 * number + host + 1)
            yield recording.write(Path(f"{host}.data"))
    return lambda *names: list(write(*names))


def to_pprof(name, *inputs):
    run("pprof", "--kallsyms", "symbols", *inputs, "-o", name)
    return name


def samples_of(pprof, path):
    """Sample types, and the values of each stack with its labels, as pprof itself reads them."""
    head, rest = pprof("-raw", path).split("Samples:\n")[1].split("\n", 1)
    samples, locations = rest.split("Mappings")[0].split("Locations\n")
    frames = {number: re.sub(r"\s+", " ", text) for number, text in
              re.findall(r"^ +(\d+): 0x\w+ (?:M=\d+ )?(.*(?:\n {12}.*)*)", locations, re.M)}
    sums = collections.Counter()
    for values, stack, labels in re.findall(r"^([ \d]+): (.*)((?:\n {12}.*)*)", samples, re.M):
        for kind, value in zip(head.split(), values.split()):
            sums[kind, tuple(frames[each] for each in stack.split()), labels] += int(value)
    return head, sums


@pytest.mark.parametrize("names, events", [
    (["cycles faults"] * 3, ["faults"]),
    (["!cycles faults", "cycles faults", "faults misses"], ["misses"]),  # ! has no samples
    (["cycles cycles"] * 3, ["1"]),
    (["cpu_core/cycles/ cpu_atom/cycles/"] * 3, ["cycles", "cpu_atom/cycles/"])])
def test_any_grouping_gives_the_same(hosts, pprof, names, events):
    inputs = hosts(*names)
    a, b, c = (to_pprof(f"{path.stem}.pb.gz", path) for path in inputs)
    groupings = [[a, b, c], [to_pprof("ab.pb.gz", a, b), c], [a, inputs[1], c]]
    for options in ([], *(["--event", event] for event in events)):
        options += ["--kallsyms", "symbols"]
        for labels in (["--all", "--tid", "--srcline"], ["--no-inline", "--weight", "samples"]):
            whole = folded(*inputs, *options, *labels)
            assert all(folded(*parts, *options, *labels) == whole for parts in groupings)
        whole = stats(*inputs, *options, "--by", "function,object")["rows"]
        assert stats(a, b, c, *options, "--by", "function,object")["rows"] == whole

    text = run("folded", "--all", a, b, c).out
    assert all(part in text for part in ("innermost_[i]", "[truncated]", "[libgone.so]", "work_[k]",
                                         "[unknown]", "_[j]"))
    head, sums = samples_of(pprof, to_pprof("whole.pb.gz", *inputs))
    assert sums and samples_of(pprof, to_pprof("merged.pb.gz", *groupings[1])) == (head, sums)
