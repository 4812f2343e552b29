"""Running the benchmarks' programs, and saying how sure a difference is."""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", Path(__file__).resolve().parents[2] / "build"))
BENCH, COMMAND, LIBRARY = BUILD / "bench", BUILD / "comptrace", BUILD / "libcomptrace.so"
HOST, PATCH_LIBRARY = BENCH / "host", BUILD / "libcomptrace-patch.so"
IN_PLUGIN = BENCH / "plugin_loader", BENCH / "host.so"
SCRATCH_FOLDER = tempfile.TemporaryDirectory(prefix="comptrace-bench-")
SCRATCH = Path(SCRATCH_FOLDER.name)
BARE = {key: value for key, value in os.environ.items() if not key.startswith(("COMPTRACE_", "LD_PRELOAD"))}


def preloaded(**options):
    """The warm-up is over within a service's first moments, so it is left out."""
    options = {"warmup": 0, "output": "/dev/null", **options}
    return {**BARE, "LD_PRELOAD": str(LIBRARY), **{f"COMPTRACE_{name.upper()}": str(value) for name, value in options.items()}}


@functools.cache
def settled(work, size, **options):
    """A live file that has had this work for long enough that its period meets the budget."""
    env = preloaded(live=SCRATCH / f"{work}-{size}-{'-'.join(map(str, options.values()))}.live", **options)
    calls, start = 1000, time.perf_counter()
    while time.perf_counter() - start < 8:
        calls += calls // 2
        call(HOST, "loop", work, size, calls, env=env)
    return env


def call(*command, env=BARE):
    return subprocess.run(list(map(str, command)), env=env, check=True, text=True, capture_output=True, cwd=SCRATCH).stdout


def rows(*arguments, env=BARE, host=(HOST,)):
    return [list(map(float, line.split())) for line in call(*host, *arguments, env=env).splitlines()]


def seconds_and_megabytes(*command, env=BARE):
    start = time.perf_counter()
    child = os.posix_spawn(command[0], list(map(str, command)), env, file_actions=[(os.POSIX_SPAWN_OPEN, 1, "/dev/null", os.O_WRONLY, 0)])
    _, status, usage = os.wait4(child, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


@dataclass
class Estimate:
    value: float
    margin: float  # of the 95% interval

    def show(self, unit, digits=1, sign="+"):
        figures = f"{self.value:{sign},.{digits}f}{unit} ± {self.margin:,.{digits}f}"
        return figures if abs(self.value) > self.margin else f"~ ({figures})"


def estimate(values):
    """Of independent repeats, with Student's t."""
    freedom = len(values) - 1
    t = 1.96 + 2.4 / freedom + 3 / freedom**2
    return Estimate(statistics.fmean(values), t * statistics.stdev(values) / len(values)**0.5)


def middle_mean(values):
    """Leaves out the tenth at each end, where the machine did something else."""
    cut = len(values) // 10
    return statistics.fmean(sorted(values)[cut:len(values) - cut])


def paired(how, work, size, *rest, env, processes=8, rounds=60, host=(HOST,)):
    """The baseline and the added nanoseconds for a call, and the added percent. Each process is a repeat."""
    runs = [rows(how, work, size, rounds, *rest, env=env, host=host) for _ in range(processes)]
    base = [middle_mean([without for without, _ in run]) for run in runs]
    added = [middle_mean([with_us - without for without, with_us in run]) for run in runs]
    return statistics.fmean(base), estimate(added), estimate([100 * a / b for a, b in zip(added, base)])


def effort(work, size):
    """A short call's time depends on where the process lies in memory, so it takes many processes."""
    if not size:
        return {"processes": 8, "rounds": 150 if work == "zstd" else 300}
    if "stream" in work:
        return {"processes": 30, "rounds": 12}
    return {"processes": 100 if work == "zstd" else 10, "rounds": 12}


def is_wanted(name):
    return os.environ.get("ROWS", "") in name


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
