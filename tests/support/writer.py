"""Writes perf.data files, in the forms that cannot be recorded on every machine too.

    recording = Recording()
    app = recording.start(100, "app", program)
    recording.sample(100, app.stack("main", "work"))
    recording.write(path)

It shares no code with the reader under test, and the tests have the real perf read its files.
"""
import struct
import subprocess
from dataclasses import dataclass, field

from .elf import Image
from .programs import need

MMAP, LOST, COMM, EXIT, THROTTLE, FORK, SAMPLE, MMAP2 = 1, 2, 3, 4, 5, 7, 9, 10
UNTHROTTLE, READ, LOST_SAMPLES, KSYMBOL, CGROUP, DEFERRED = 6, 8, 13, 17, 19, 22
ATTR, TRACING_DATA, BUILD_ID, ROUND, ID_INDEX, AUX_INFO, AUX = 64, 66, 67, 68, 69, 70, 71
EVENT_TYPE, FEATURE, COMPRESSED, COMPRESSED2 = 65, 80, 81, 83

KERNEL, USER, HYPERVISOR, GUEST_KERNEL, GUEST_USER = 1, 2, 3, 4, 5
IN_KERNEL, IN_USER, USER_DEFERRED = (2**64 - n for n in (128, 512, 640))

FIELD_BITS = {name: bit for bit, name in enumerate(
    "ip tid time addr read callchain id cpu period stream_id raw branches regs stack weight "
    "data_src identifier transaction regs_intr phys_addr aux cgroup data_page code_page "
    "weight_struct future".split())}
FLAG_BITS = {"inherit": 1, "exclude_kernel": 5, "exclude_hv": 6, "freq": 10, "sample_id_all": 18,
             "use_clockid": 25, "context_switch": 26, "write_backward": 27, "defer_callchain": 38}
USUAL_FIELDS = "identifier ip tid time cpu period callchain"
NO_CHAIN_FIELDS = "identifier ip tid time cpu period"
TEXT = 0xffffffff81000000


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    fields: str = USUAL_FIELDS
    flags: str = "sample_id_all"
    period: int = 1000
    read_format: int = 0
    branch_type: int = 0
    regs_mask: int = 0
    max_stack: int = 0
    clock: int = 0
    aux_sample_size: int = 0
    id: int = 0
    more_ids: tuple = ()  # as when it is opened on several CPUs

    @property
    def ids(self):
        return [self.id, *self.more_ids]

    def has(self, name):
        return name in self.fields.split()


def branch(source, target, cycles=0, missed=None, kind=0):
    """An entry of a branch stack. A pair of addresses will do for one without flags."""
    return source, target, [(0, 1, missed is True), (1, 1, missed is False), (4, 16, cycles),
                            (20, 4, kind)]


def padded(text, multiple=8):
    data = text if isinstance(text, bytes) else text.encode()
    return data + b"\0" * (multiple - len(data) % multiple)


@dataclass
class Recording:
    events: list = field(default_factory=lambda: [Event()])
    endian: str = "<"
    long_size: int = 8
    attr_size: int = 128
    arch: str = "x86_64"
    host: str = "testhost"
    release: str = "6.1.0-test"
    records: list = field(default_factory=list)
    build_ids: list = field(default_factory=list)
    more_features: dict = field(default_factory=dict)
    now: int = 1_000_000_000

    def __post_init__(self):
        for position, event in enumerate(self.events):
            event.id = 500 + position

    def pack(self, layout, *values):
        return struct.pack(self.endian + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def branch(self, source, target, fields=()):
        return source, target, sum(value << (shift if self.endian == "<" else 64 - shift - width)
                                   for shift, width, value in fields)

    def tick(self, time):
        """Each record is a microsecond after the last, unless it is given a time."""
        self.now += 1000
        return self.now if time is None else time

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def side_band(self, kind, body, misc=0, pid=0, tid=0, time=None, event=0, junk=b"", cpu=0):
        owner = self.events[event]
        parts = {"tid": self.pack("ii", pid, tid), "time": self.words([self.tick(time)]),
                 "id": self.words([owner.id]), "stream_id": self.words([owner.id]),
                 "cpu": self.pack("II", cpu, 0), "identifier": self.words([owner.id])}
        if "sample_id_all" in owner.flags:
            body += b"".join(part for name, part in parts.items() if owner.has(name))
        self.add(kind, body + junk, misc)

    def comm(self, pid, name, tid=None, exec=False, **more):
        tid = pid if tid is None else tid
        self.side_band(COMM, self.pack("ii", pid, tid) + padded(name), exec << 13, pid, tid, **more)

    def fork(self, pid, parent, tid=None, kind=FORK, **more):
        tid = pid if tid is None else tid
        body = self.pack("iiiiQ", pid, parent, tid, parent, 0)
        self.side_band(kind, body, 0, pid, tid, **more)

    def exit(self, pid):
        self.fork(pid, pid, kind=EXIT)

    def mmap(self, pid, start, size, path, offset=0, mode=USER, build_id=None, data=False,
             inode=(0, 0, 0, 0), **more):
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        if mode == KERNEL and not build_id:
            self.side_band(MMAP, body + padded(str(path)), mode, pid, pid, **more)
            return
        if build_id:
            body += struct.pack("B3x20s", len(build_id), build_id)
        else:
            body += self.pack("IIQQ", *inode)
        body += self.pack("II", 3 if data else 5, 2) + padded(str(path))
        misc = mode | data << 13 | bool(build_id) << 14
        self.side_band(MMAP2, body, misc, pid, pid, **more)

    def load(self, pid, program, base=0x7f0000000000, as_path=None, with_id=None, **more):
        """
        Maps a real ELF file as a loader would. A file at its own path is recorded with its build
        ID, as by --buildid-mmap, unless it is given an inode.
        """
        if with_id is None:
            with_id = not as_path and "inode" not in more
        image = Image(program, base)
        for start, size, offset in image.code_mappings():
            build_id = image.build_id if with_id else None
            self.mmap(pid, start, size, as_path or program, offset, build_id=build_id, **more)
        return image

    def start(self, pid, name, program, **more):
        self.comm(pid, name, exec=True)
        return self.load(pid, program, **more)

    def kernel(self, text=TEXT, size=0x100000, build_id=None):
        self.mmap(-1, text, size, "[kernel.kallsyms]_text", text, KERNEL, build_id, time=0)

    def kernel_code(self, start, size, name, removed=False, **more):
        self.side_band(KSYMBOL, self.pack("QIHH", start, size, 1, removed) + padded(name), **more)

    def cgroup(self, number, path, **more):
        self.side_band(CGROUP, self.words([number]) + padded(path), **more)

    def deferred(self, pid, cookie, frames, **more):
        self.side_band(DEFERRED, self.words([cookie, len(frames), *frames]), USER, pid, pid, **more)

    def id_index(self, *entries):
        """Each entry is an id, and the CPU and the thread that it was opened for, or -1."""
        self.add(ID_INDEX, self.words([len(entries)]) + b"".join(
            self.pack("QQqq", number, 0, cpu, tid) for number, cpu, tid in entries))

    def round(self):
        self.add(ROUND)

    def sample(self, pid, user=(), kernel=(), *, tid=None, event=0, period=1000, time=None, cpu=0,
               mode=None, ip=None, chain=None, read=(), raw=b"", branches=(), regs=(), abi=2,
               stack=b"", stack_room=0, simd=(), aux=b"", cgroup=0, addr=0xdeadbeef,
               weight=0xdeadbeef, data_src=0xdeadbeef):
        """`user` and `kernel` are addresses, leaf first."""
        owner = self.events[event]
        if chain is None:
            chain = ([IN_KERNEL, *kernel] if kernel else []) + ([IN_USER, *user] if user else [])
        raw += b"\0" * (-(len(raw) + 4) % 8)
        aux += b"\0" * (-len(aux) % 8)
        room = max(stack_room, len(stack))
        index = [7] if owner.branch_type & 1 << 17 else []
        counters = [9] * len(branches) if owner.branch_type & 1 << 19 else []
        filler = self.words([0xdeadbeef])
        parts = {
            "identifier": self.words([owner.id]),
            "ip": self.words([[*kernel, *user][0] if ip is None else ip]),
            "tid": self.pack("ii", pid, pid if tid is None else tid),
            "time": self.words([self.tick(time)]),
            "addr": self.words([addr]), "id": self.words([owner.id]), "stream_id": filler,
            "cpu": self.pack("II", cpu, 0),
            "period": self.words([period]),
            "read": self.words(read),
            "callchain": self.words([len(chain), *chain]),
            "raw": self.pack("I", len(raw)) + raw,
            "branches": self.words([len(branches), *index,
                                    *(word for entry in branches for word in self.branch(*entry)),
                                    *counters]),
            "regs": self.words([abi, *regs, *simd] if regs else [0]),
            "stack": self.words([room]) + (stack.ljust(room, b"\0") + self.words([len(stack)])
                                           if room else b""),
            "weight": self.words([weight]), "weight_struct": self.words([weight]),
            "data_src": self.words([data_src]), "transaction": filler,
            "regs_intr": self.words([0]), "phys_addr": filler, "cgroup": self.words([cgroup]),
            "data_page": filler, "code_page": filler,
            "aux": self.words([len(aux)]) + aux,
        }
        body = b"".join(part for name, part in parts.items() if owner.has(name))
        self.add(SAMPLE, body, mode or (KERNEL if kernel else USER))

    def attr(self, event):
        flags = sum(1 << FLAG_BITS[name] for name in event.flags.split()).to_bytes(8, "little")
        if self.endian == ">":  # bit-fields fill each byte from its top
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        fields = sum(1 << FIELD_BITS[name] for name in event.fields.split())
        attr = self.pack("IIQQQQ", event.type, self.attr_size, event.config, event.period, fields,
                         event.read_format) + flags + bytes(24)
        attr += self.pack("QQIiQIHHI", event.branch_type, event.regs_mask,
                          8192 * event.has("stack"), event.clock, 0, 0, event.max_stack, 0,
                          event.aux_sample_size)
        return attr.ljust(128, b"\0").ljust(self.attr_size, b"\x5a")[:self.attr_size]

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def build_id_records(self, kind):
        return b"".join(
            self.record(kind, self.pack("i", -1) + struct.pack("20sB3x", build_id, len(build_id))
                        + padded(str(path), 64), mode | 1 << 15)
            for path, build_id, mode in self.build_ids)

    def features(self, compress):
        features = {3: self.string(self.host), 4: self.string(self.release),
                    5: self.string("6.1.0"), 6: self.string(self.arch), 7: self.pack("II", 4, 4),
                    11: self.pack("I", 2) + self.string("perf") + self.string("record")}
        if all(event.name for event in self.events):
            features[12] = self.pack("II", len(self.events), self.attr_size) + b"".join(
                self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name)
                + self.words(event.ids) for event in self.events)
        if compress:
            features[27] = self.pack("5I", 0, 1, 1, 1, 1 << 24)
        return {**features, **self.more_features}

    def data(self, compress=None, piece=20000, checksum=True):
        """With `compress`, a record type: one zstd stream, cut without regard for its records."""
        plain = b"".join(self.records)
        if not compress:
            return plain
        packed = subprocess.run([need("zstd"), "-19", "--check" if checksum else "--no-check"],
                                input=plain, capture_output=True).stdout
        pieces = [packed[at:at + piece] for at in range(0, len(packed), piece)]
        if compress == COMPRESSED2:
            pieces = [self.words([len(each)]) + each + b"\xff" * (-len(each) % 8)
                      for each in pieces]
        return b"".join(self.record(compress, each) for each in pieces)

    def magic(self):
        return self.words([int.from_bytes(b"PERFILE2", "little")])

    def as_pipe(self, events_last=False, **how):
        head = b""
        for event in self.events:
            head += self.record(ATTR, self.attr(event) + self.words(event.ids))
        for number, body in sorted(self.features(how.get("compress")).items()):
            head += self.record(FEATURE, self.words([number]) + body)
        parts = [head + self.build_id_records(BUILD_ID), self.data(**how)]
        return self.magic() + self.words([16]) + b"".join(parts[::-1] if events_last else parts)

    def data_offset(self):
        return 104 + sum(8 * len(event.ids) + self.attr_size + 16 for event in self.events)

    def as_file(self, finished=True, **how):
        features = self.features(how.get("compress"))
        if self.build_ids:
            features[2] = self.build_id_records(0)
        ids, attrs = b"", b""
        for event in self.events:
            attrs += self.attr(event) + self.words([104 + len(ids), 8 * len(event.ids)])
            ids += self.words(event.ids)
        data, data_offset = self.data(**how), self.data_offset()
        bits, width = sum(1 << number for number in features), 8 * self.long_size
        head = self.magic() + self.words([104, self.attr_size + 16, 104 + len(ids), len(attrs),
                                          data_offset, len(data) * finished, 0, 0])
        for shift in range(0, 256, width):
            head += self.pack("Q" if width == 64 else "I", bits >> shift & (1 << width) - 1)
        table, bodies = b"", b""
        for _, body in sorted(features.items()):
            table += self.words([data_offset + len(data) + 16 * len(features) + len(bodies),
                                 len(body)])
            bodies += body
        return head + ids + attrs + data + (table + bodies if finished else b"")

    def write(self, path, pipe=False, **how):
        path.write_bytes(self.as_pipe(**how) if pipe else self.as_file(**how))
        return path
