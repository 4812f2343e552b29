"""Shares of CPU time that are too small for a stopwatch: perf samples the program, and the hits in the library are counted."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import time
from collections import Counter

from measure import BARE, BENCH, HOST, LIBRARY, PATCH_LIBRARY, SCRATCH, Estimate, call, estimate, is_wanted, row, settled, table
from services import PYTHON_SERVICE, nginx_command, pages, serving

SECONDS, SETTLING_SECONDS, HERTZ = 15, 15, 9973
DOORS = {"Exported names": LIBRARY, "Patched entries": PATCH_LIBRARY}
FOR_EVER = 10**12


class Hits:
    """A hit in the kernel or the vDSO goes to the code that called it. Stubs lie in no file."""

    def __init__(self, pid, meanwhile=lambda: time.sleep(0.1), seconds=SECONDS):
        perf = subprocess.Popen(["perf", "record", "-q", "-N", "-B", "-e", "cpu-clock/max-stack=3/", "-F", str(HERTZ), "-g", "--user-callchains",
                                 "-o", "perf.data", "-p", str(pid), "--", "sleep", str(seconds)], cwd=SCRATCH, env=BARE)
        while perf.poll() is None:
            meanwhile()
        assert perf.returncode == 0, "perf failed"
        self.ours, self.all = Counter(), 0
        for sample in call("perf", "script", "-i", "perf.data", "-F", "ip,sym,dso", "--no-inline").split("\n\n"):
            frames = re.findall(r"(?m)^\s*[0-9a-f]+ (.*) \((.*)\)$", sample)
            self.all += bool(frames)
            function, file = next((frame for frame in frames if frame[1] != "[vdso]"), ("", ""))
            if re.search(r"/libcomptrace|/perf-\d+\.map|^//anon", file):
                self.ours["the clock" if frames[0][1] == "[vdso]" else function] += 1

    def share(self):
        ours = sum(self.ours.values())
        return Estimate(100 * ours / (self.all - ours), 196 * ours**0.5 / (self.all - ours))

    def costliest(self):
        ours = sum(self.ours.values())
        return ", ".join(f"{name} {hits / ours:.0%}" for name, hits in self.ours.most_common(5))


@contextlib.contextmanager
def running(*command, env):
    process = subprocess.Popen(list(map(str, command)), env=env, cwd=SCRATCH, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
        assert process.poll() is None, f"{command[0]} ended too soon"
    finally:
        process.kill()
        process.wait()


def of_work(work, size, env, seconds=SECONDS):
    with running(HOST, "loop", work, size, FOR_EVER, env=env) as host:
        time.sleep(1)  # it makes its inputs
        return Hits(host.pid, seconds=seconds)


def show(name, hits):
    row(name, *(each.share().show("%", 3, "") for each in hits), hits[0].costliest())


def shares():
    table("Share of the library", *DOORS, "Most of it, by exported names")
    for name, work, size in (*((f"The mix, {codec}", codec, 0) for codec in ("zstd", "lz4", "snappy")), ("200-byte zstd compress", "zstd", 200),
                             ("`deflate`, 200 bytes a call", "deflate_stream", 200), ("`ZSTD_compressStream2`, the same", "zstd_stream", 200)):
        if is_wanted(name):
            show(name, [of_work(work, size, {**settled(work, size), "LD_PRELOAD": str(library)}) for library in DOORS.values()])


def budgets():
    """The machine drifts by more than the least budget, so the two take turns, and each pair is a repeat."""
    table("`overhead`, on the mix of lz4", "With samples", "Without", "Samples", "Of the budget")
    for overhead, pairs in (0.03, 40), (0.3, 12), (2, 8):
        env = settled("lz4", 0, overhead=overhead)
        stopped = {**env, "COMPTRACE_LIVE": shutil.copy(env["COMPTRACE_LIVE"], f"{SCRATCH}/stopped.live")}
        call(BENCH / "stop_samples", stopped["COMPTRACE_LIVE"])
        turns = [[of_work("lz4", 0, each, seconds=3).share().value for each in (env, stopped)] for _ in range(pairs)]
        samples = estimate([sampled - unsampled for sampled, unsampled in turns])
        row(overhead, *(each.show("%", 3, "") for each in (*map(estimate, zip(*turns)), samples)),
            Estimate(samples.value / overhead, samples.margin / overhead).show("×", 1, ""))


def of_server(command, env):
    with serving(*command, env=env) as (server, fetch):
        wanted, start = itertools.cycle(pages()), time.monotonic()
        while time.monotonic() - start < SETTLING_SECONDS:
            fetch(next(wanted))
        return Hits(server.pid, lambda: fetch(next(wanted)))


def of_rocksdb(env):
    """Its defaults: snappy, on blocks of 4 KiB."""
    shutil.rmtree(SCRATCH / "db", ignore_errors=True)
    with running("db_bench", "--db=db", "--benchmarks=fillrandom,readrandomwriterandom", "--num=1000000", "--seed=1", "--duration=0",
                 f"--reads={10**9}", "--write_buffer_size=8388608", env=env) as database:
        time.sleep(2 * SETTLING_SECONDS)
        return Hits(database.pid)


def services():
    """With the default options, the warm-up too."""
    table("Share of the library in all CPU time", *DOORS, "Most of it, by exported names")
    for name, measure in (("nginx with gzip", lambda env: of_server(nginx_command("zlib", 1), env)), ("RocksDB", of_rocksdb),
                          ("A Python service", lambda env: of_server(PYTHON_SERVICE, env))):
        if is_wanted(name):
            show(name, [measure({**BARE, "LD_PRELOAD": str(library)}) for library in DOORS.values()])
