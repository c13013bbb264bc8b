"""Small readers of the Firefox Profiler's format and of Perfetto's, which check their structure."""
import gzip
import itertools
import json
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

from .product import run


class Firefox:
    """Times are in nanoseconds, and so are weights that are times."""

    def __init__(self, path):
        self.json = json.loads(gzip.decompress(Path(path).read_bytes()))
        self.meta, self.shared = self.json["meta"], self.json["shared"]
        self.threads, self.strings = self.json["threads"], self.shared["stringArray"]
        tables = [table for table in self.shared.values() if isinstance(table, dict)]
        for table in tables + [each[key] for each in self.threads
                               for key in ("samples", "markers")]:
            assert {len(column) for column in table.values()
                    if isinstance(column, list)} == {table["length"]}
        assert len({thread["tid"] for thread in self.threads}) == len(self.threads)

    def frame(self, index):
        frames, funcs = self.shared["frameTable"], self.shared["funcTable"]
        func, category = frames["func"][index], self.meta["categories"][frames["category"][index]]
        source, resource = funcs["source"][func], funcs["resource"][func]
        return SimpleNamespace(
            name=self.strings[funcs["name"][func]], line=frames["line"][index],
            is_inlined=frames["inlineDepth"][index] > 0, category=category["name"],
            subcategory=category["subcategories"][frames["subcategory"][index]],
            file=None if source is None else self.strings[
                self.shared["sources"]["filename"][source]],
            lib=None if resource < 0 else self.json["libs"][
                self.shared["resourceTable"]["lib"][resource]])

    def frames(self, stack):
        """From the root."""
        table = self.shared["stackTable"]
        offset = table["prefixOffset"][stack]
        assert 0 <= offset <= stack
        return [*(self.frames(stack - offset) if offset else []), self.frame(table["frame"][stack])]

    def stack(self, stack):
        return None if stack is None else ";".join(frame.name for frame in self.frames(stack))

    def samples(self, thread):
        """The time, stack index and weight of each."""
        samples = thread["samples"]
        scale = 10**6 if samples["weightType"] == "tracing-ms" else 1
        assert all(delta >= 0 for delta in samples["timeDeltas"])
        return list(zip(itertools.accumulate(round(each * 10**6) for each in samples["timeDeltas"]),
                        samples["stack"], (round(each * scale) for each in samples["weight"])))

    def folded(self):
        stacks = Counter()
        for thread in self.threads:
            for _, stack, weight in self.samples(thread):
                stacks[f"{thread['name']};{self.stack(stack)}"] += weight
        return +stacks

    def markers(self, thread):
        """The name, start, end, stack and fields of each. Times are in milliseconds."""
        schemas = {schema["name"]: schema for schema in self.meta["markerSchema"]}
        table, found = thread["markers"], []
        for name, start, end, phase, data in zip(*(table[key] for key in (
                "name", "startTime", "endTime", "phase", "data"))):
            assert phase == (end is not None)
            labels = {field["key"]: field["label"] for field in schemas[data["type"]]["fields"]}
            found.append((self.strings[name], start, end, self.stack(data["cause"]["stack"]),
                          {labels[key]: value for key, value in data.items()
                           if key not in ("type", "cause")}))
        return found


def firefox(*arguments, **more):
    run("firefox", "-o", "out.json.gz", *arguments, **more)
    return Firefox("out.json.gz")


def fields(data):
    """A protobuf message's values, as a list for each field number."""
    found, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value = 0
        for shift in itertools.count(0, 7):
            value |= (data[at] & 127) << shift
            at += 1
            if data[at - 1] < 128:
                return value

    while at < len(data):
        tag, value = varint(), varint()
        assert tag & 7 in (0, 2)
        if tag & 7:
            value, at = data[at:at + value], at + value
        found[tag >> 3].append(value)
    assert at == len(data)
    return found


class Perfetto:
    """`slices` are in the order in which they begin. Each has the `path` of names down to it."""

    def __init__(self, path):
        self.interned, self.tracks, self.processes = defaultdict(dict), {}, {}
        self.slices, self.samples, self.timebase = [], [], None
        for number, packet in enumerate(map(fields, fields(Path(path).read_bytes())[1])):
            assert packet[10] == [1] and packet[13] == [2 if number else 1]
            for table, items in fields(b"".join(packet[12])).items():
                for item in map(fields, items):
                    assert self.interned[table].setdefault(item[1][0], item) is item
            if packet[59]:
                self.timebase = fields(fields(fields(packet[59][0])[12][0])[1][0])[10][0].decode()
            elif packet[60]:
                self.add_track(fields(packet[60][0]))
            elif packet[66]:
                self.add_sample(packet[8][0], fields(packet[66][0]))
            else:
                self.add_event(packet[8][0], fields(packet[11][0]))
        assert not any(track.open for track in self.tracks.values())

    def text(self, table, number):
        return self.interned[table][number][2][0].decode()

    def add_track(self, message):
        if message[3]:
            process = fields(message[3][0])
            self.processes[process[1][0]] = process[6][0].decode()
            return
        thread = fields(b"".join(message[4]))
        parent = self.tracks[message[5][0]].tid if message[5] else None
        self.tracks[message[1][0]] = SimpleNamespace(
            name=(thread[5] or message[2])[0].decode(), tid=(thread[2] or [parent])[0], open=[],
            now=0)

    def add_sample(self, time, message):
        frames = (self.interned[6][each] for each in self.interned[7][message[4][0]][2])
        self.samples.append(SimpleNamespace(
            time=time, cpu=message[1][0], tid=message[3][0], count=message[6][0],
            stack=";".join(self.text(5, frame[2][0]) for frame in frames)))

    def add_event(self, time, message):
        track, kind = self.tracks[message[11][0]], message[9][0]
        assert time >= track.now
        track.now = time
        if kind == 2:
            track.open.pop().end = time
            return
        name = self.text(2, message[10][0])
        arguments = {self.text(3, each[1][0]): self.text(29, each[17][0]) if each[17]
                     else (each[4][0] + 2**63) % 2**64 - 2**63 for each in map(fields, message[4])}
        self.slices.append(SimpleNamespace(
            name=name, start=time, end=None, track=track.name, tid=track.tid,
            stack=";".join(reversed(arguments.pop("call stack", "").split("\n"))),
            arguments=arguments, path=(*(each.name for each in track.open), name)))
        if kind == 1:
            track.open.append(self.slices[-1])


def perfetto(*arguments, **more):
    done = run("perfetto", "-o", "out.pftrace", *arguments, **more)
    trace = Perfetto("out.pftrace")
    trace.err = done.err
    return trace
