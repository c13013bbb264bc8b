"""Written recordings of tracepoints, and of the scheduler's switches."""
import struct
from pathlib import Path

from . import writer
from .writer import USUAL_FIELDS, Event, Recording

SWITCH, SWITCH_OUT, PREEMPTED = 14, 1 << 13, 1 << 14
SLEEPING, UNINTERRUPTIBLE, ZOMBIE, RUNNABLE = 1, 2, 0x20, 0x100
MS = 10**6
START = 1000 * MS

COMMON = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
          ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]

# Each field is a declaration and its code for struct.pack().
FORMATS = {
    "sched:sched_switch": [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"),
                           ("int prev_prio", "i"), ("long prev_state", "q"),
                           ("char next_comm[16]", "16s"), ("pid_t next_pid", "i")],
    "sched:sched_waking": [("char comm[16]", "16s"), ("pid_t pid", "i")],
    "raw_syscalls:sys_enter": [("long id", "q"), ("unsigned long args[2]", "16s")],
    "raw_syscalls:sys_exit": [("long id", "q"), ("long ret", "q")],
    "probe_app:f": [("unsigned long __probe_ip", "Q")],
    "probe_app:f__return": [("unsigned long __probe_func", "Q")],
    "lock:contention_begin": [("void * lock_addr", "Q")],
    "lock:contention_end": [("void * lock_addr", "Q"), ("int ret", "i")],
    "demo:request": [("size_t len", "Q"), ("short delta", "h"), ("char kind[6]", "6s"),
                     ("const void * buffer", "Q"), ("__data_loc char[] path", "I"),
                     ("pid_t pid", "i"), ("u8 mac[3]", "3s")],
    "other:request": [("int code", "i")],
}


def format_text(name, number):
    lines, offset = [f"name: {name.split(':')[1]}", f"ID: {number}", "format:"], 0
    for declaration, code in COMMON + FORMATS[name]:
        size = struct.calcsize(f"<{code}")
        lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                     f"\tsigned:{int(code in 'hiq')};")
        offset += size
    return "\n".join([*lines, "", 'print fmt: "x"', ""]).encode()


def tracing_data(names, endian):
    data = b"\x17\x08\x44tracing0.6\0" + bytes([endian == ">", 8]) + struct.pack(f"{endian}I", 4096)
    data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8) + bytes(4)
    data += struct.pack(f"{endian}I", len(names))
    for number, name in names.items():
        text = format_text(name, number)
        data += name.split(":")[0].encode() + b"\0" + struct.pack(f"{endian}IQ", 1,
                                                                  len(text)) + text
    return data + bytes(16)


class Traced:
    """A recording of tracepoints and of `cpu-clock`. Times are milliseconds from its start."""

    def __init__(self, program, *names, switch_events=False, **form):
        flags = "sample_id_all context_switch" if switch_events else "sample_id_all"
        software = {"cpu-clock": (0, MS), "context-switches": (3, 1), "dummy": (9, 1)}
        events = [Event(name, 1, software[name][0], flags=flags, period=software[name][1])
                  if name in software else
                  Event(name, 2, 500 + index, f"{USUAL_FIELDS} raw", flags, period=1)
                  for index, name in enumerate(names)]
        self.names = names
        self.recording = Recording(events, **form)
        formats = {event.config: event.name for event in events if event.type == 2}
        if formats:
            self.recording.more_features[1] = tracing_data(formats, self.recording.endian)
        self.program = program

    def thread(self, pid, name, tid=None):
        """One that was there before the recording began."""
        self.recording.comm(pid, name, tid, time=0)
        self.app = self.recording.load(pid, self.program, time=0)

    def sample(self, name, ms, tid, stack="main", *values, pid=None, global_tid=None, flags=0,
               tail=b"", **more):
        raw = b""
        if name in FORMATS:
            codes = "".join(code for _, code in COMMON + FORMATS[name])
            raw = self.recording.pack(codes, 0, flags, 0, global_tid or max(tid, 0), *values) + tail
        more.setdefault("period", MS if name == "cpu-clock" else 1)
        self.recording.sample(pid or tid, self.app.stack(*stack.split(";")), tid=tid, raw=raw,
                              event=self.names.index(name), time=at(ms), **more)

    def sched_switch(self, ms, tid, stack, state, next_tid=0, **more):
        self.sample("sched:sched_switch", ms, tid, stack, b"", tid, 120, state, b"", next_tid,
                    **more)

    def waking(self, ms, tid, stack, woken, **more):
        self.sample("sched:sched_waking", ms, tid, stack, b"", woken, **more)

    def switch(self, ms, tid, misc=0, pid=None, cpu=0):
        self.recording.side_band(SWITCH, b"", misc, pid or tid, tid, time=at(ms), cpu=cpu)

    def lost(self, ms, cpu=0):
        self.recording.side_band(writer.LOST, self.recording.words([0, 5]), time=at(ms), cpu=cpu)

    def task(self, kind, ms, tid, parent):
        body = self.recording.pack("iiiiQ", tid, parent, tid, parent, at(ms))
        self.recording.side_band(kind, body, pid=tid, tid=tid, time=at(ms))

    def write(self, path="perf.data", **how):
        return self.recording.write(Path(path), **how)


def at(ms):
    return START + round(ms * MS)
