"""Writes recordings around Intel PT packets that a test has written out.

    recording = TraceRecording()
    app = recording.start(100, "app", program)
    recording.trace(Packets().sync(app.start("main")).tnt("TN").pgd(), 100)
    recording.write(path)

A tick of the TSC is a nanosecond, from the same zero, so `recording.tick(None)` suits a TSC packet.
"""
from dataclasses import dataclass, field
from typing import Any

from .pt_packets import Packets
from .writer import AUX, AUX_INFO, ID_INDEX, KERNEL, Event, Recording, padded

AUX_UPDATE, ITRACE_START, SWITCH, SWITCH_CPU_WIDE, TEXT_POKE = 11, 12, 14, 15, 20
PMU_TYPE, INTEL_PT, AUXTRACE_FEATURE, AUXTRACE_SIZE = 8, 1, 18, 48
PT, CYC, MTC, TSC, NORETCOMP, BRANCH = (1 << bit for bit in (0, 1, 9, 10, 11, 13))
MTC_PERIOD_SHIFT = 14
TIMINGS = {"none": 0, "tsc": TSC, "mtc": TSC | MTC, "cyc": TSC | MTC | CYC}


@dataclass
class TraceRecording(Recording):
    """Event 0 is the trace. With `sampled`, event 1 takes `sample(..., event=1, aux=bytes)`."""
    timing: str = "none"
    per_cpu: bool = False
    cpu_wide: bool = False   # which kind of switch record
    with_kernel: bool = False
    return_compression: bool = True
    snapshot: bool = False
    sampled: bool = False
    filter: str = ""
    config: int = PT | BRANCH  # to which the timing and compression are added
    mtc_period: int = 3
    tsc_per_crystal: int = 100
    tsc_ratio: int = 10      # the CBR at which a cycle is a tick
    heads: dict[int, int] = field(default_factory=dict)
    threads: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of the AUXTRACE records, within the data

    def __post_init__(self) -> None:
        config = self.config | TIMINGS[self.timing] | NORETCOMP * (not self.return_compression)
        if config & MTC:
            config |= self.mtc_period << MTC_PERIOD_SHIFT
        fields = "identifier ip tid" + " time" * (self.timing != "none") + " cpu" * self.per_cpu
        flags = ("sample_id_all" + " exclude_kernel" * (not self.with_kernel)
                 + " context_switch" * self.per_cpu)
        name = "intel_pt//" + "u" * (not self.with_kernel)
        self.events = [Event(name, PMU_TYPE, config, fields, flags, period=1)]
        if self.sampled:
            self.events.append(Event(fields=fields + " aux", flags=flags, aux_sample_size=4096))
        super().__post_init__()
        if self.sampled:  # this gives the samples' buffer
            cpu = 0 if self.per_cpu else -1
            self.add(ID_INDEX, self.words([2]) + b"".join(
                self.pack("QQqq", event.id, 0, cpu, -1) for event in self.events))
        self.describe_trace()

    def describe_trace(self) -> None:
        time_conversion = [0, 1, 0, True]  # shift, multiplier, zero, and that these are valid
        switches = (3 if self.cpu_wide else 2) * self.per_cpu
        words = [PMU_TYPE, *time_conversion, TSC, NORETCOMP, switches, self.snapshot, self.per_cpu,
                 MTC, 15 << MTC_PERIOD_SHIFT, self.tsc_per_crystal, 1, CYC, self.tsc_ratio,
                 len(self.filter)]
        self.add(AUX_INFO, self.pack("II", INTEL_PT, 0) + self.words(words)
                 + (padded(self.filter) if self.filter else b""))

    def trace(self, packets: Packets | bytes, tid: int = -1, cpu: int = 0, truncated: bool = False,
              offset: int | None = None, **more: Any) -> None:
        """Continues a thread's buffer, or a CPU's: an AUX record, and AUXTRACE with the bytes."""
        if not self.per_cpu and tid not in self.threads:
            self.threads.append(tid)
        data, buffer = bytes(packets), cpu if self.per_cpu else self.threads.index(tid)
        offset = self.heads.get(buffer, 0) if offset is None else offset
        self.heads[buffer] = offset + len(data)
        if not self.snapshot:
            more = {"pid": tid, **more}
            self.side_band(AUX_UPDATE, self.words([offset, len(data), truncated]), tid=tid, cpu=cpu,
                           **more)
        data += bytes(-len(data) % 8)
        record = self.record(AUX, self.pack("QQQIiiI", len(data), offset, self.tick(None), buffer,
                                            tid, cpu if self.per_cpu else -1, 0))
        self.places.append(sum(map(len, self.records)))
        self.records.append(record + data)

    def trace_start(self, pid: int, tid: int | None = None, **more: Any) -> None:
        """This and switch() take `cpu` and `time`."""
        tid = pid if tid is None else tid
        self.side_band(ITRACE_START, self.pack("ii", pid, tid), 0, pid, tid, **more)

    def switch(self, pid: int, tid: int | None = None, out: bool = False,
               other: tuple[int, int] = (0, 0), **more: Any) -> None:
        """`other` is the pid and tid that run next, or ran before, which CPU-wide records say."""
        kind, body = (SWITCH_CPU_WIDE, self.pack("ii", *other)) if self.cpu_wide else (SWITCH, b"")
        self.side_band(kind, body, out << 13, pid, pid if tid is None else tid, **more)

    def text_poke(self, address: int, old: bytes, new: bytes, **more: Any) -> None:
        body = self.pack("QHH", address, len(old), len(new)) + old + new
        self.side_band(TEXT_POKE, body + bytes(-len(body) % 8), KERNEL, **more)

    def as_file(self, finished: bool = True, **how: Any) -> bytes:
        index = [word for at in self.places for word in (self.data_offset() + at, AUXTRACE_SIZE)]
        self.more_features[AUXTRACE_FEATURE] = self.words([len(self.places), *index])
        whole: bytes = super().as_file(finished, **how)
        del self.more_features[AUXTRACE_FEATURE]
        return whole
