"""Makes the changes that advise recommends in real programs, and compares the results with the forecasts."""

import json
import shutil
import statistics
import sys
from pathlib import Path

from measure import COMMAND, SCRATCH, call, row, table
from services import BROTLI_MODULE, nginx_command, pages, serving

BYTES_LIMIT, CPU_LIMIT, PAIRS = 0.05, 0.25, 5


def bsdtar(prefix, codec, level):
    call(*prefix, "bsdtar", f"--{codec}", "--options", f"{codec}:compression-level={level}", "-cf", "a.tar", "/usr/include")


def nginx(prefix, codec, level):
    with serving(*prefix, *nginx_command(codec, level), encoding="br" if codec == "brotli" else "gzip") as (_, fetch):
        for page in pages():
            fetch(page)


def db_bench(prefix, codec, level):
    """Writes, compacts and reads. Compactions at their own pace would make each run's work differ."""
    shutil.rmtree(SCRATCH / "db", ignore_errors=True)
    name = "lz4hc" if codec == "lz4" and int(level) > 2 else codec
    call(*prefix, "db_bench", "--db=db", "--benchmarks=fillrandom,compact,readrandom", "--num=150000", "--reads=30000", "--seed=1",
         "--write_buffer_size=4194304", "--disable_auto_compactions", "--cache_size=1048576", f"--compression_type={name}",
         *([f"--compression_level={level}"] if level else []))


def cpu_and_bytes(program, algorithm):
    """The codecs' CPU time in both directions, and the bytes that they wrote."""
    program((COMMAND, "run", "-o", "run.json", "--"), *algorithm.partition(":")[::2])
    profile = json.loads((SCRATCH / "run.json").read_text())
    return (sum(site["cpu_ns"] for site in profile["sites"]),
            sum(total["compressed_bytes"] for total in profile["totals"] if total["direction"] == "compress"))


def check(program, old, changes, *flags):
    """Makes each recommended kind of change, or a named choice. Returns how many forecasts missed their limits."""
    program((COMMAND, "record", "--lossless", "-o", "a.rec", "--"), *old.partition(":")[::2])
    advice = json.loads(call(COMMAND, "advise", "--budget", "40", *flags, "--format", "json", "a.rec"))["advice"][0]
    choices = {each["name"]: each for each in advice["candidates"]}
    now, misses = choices[old], 0
    for change in changes:
        choice = choices.get(change) or advice["recommendations"][change]
        if not choice:
            row(f"{program.__name__}, {old}: no {change} is recommended", *[""] * 6)
            continue
        # The machine's speed drifts, so the old setting is run again beside the new one.
        pairs = [(cpu_and_bytes(program, old), cpu_and_bytes(program, choice["name"])) for _ in range(PAIRS)]
        cpu, size = (statistics.median(new[index] / before[index] for before, new in pairs) for index in (0, 1))
        expected_cpu, expected_size = (choice[key] / now[key] for key in ("cost_ns", "compressed_bytes"))
        cpu_error, size_error = expected_cpu / cpu - 1, expected_size / size - 1
        row(f"{program.__name__}, {old} → {choice['name']}", f"{expected_size:.1%}", f"{size:.1%}", f"{size_error:+.1%}",
            f"{expected_cpu:.1%}", f"{cpu:.1%}", f"{cpu_error:+.0%}")
        misses += abs(size_error) > BYTES_LIMIT or abs(cpu_error) > CPU_LIMIT
    return misses


def forecast():
    table("Share of the old", "Bytes, forecast", "Result", "Error", "CPU, forecast", "Result", "Error")
    misses = (check(nginx, "zlib:9", ["setting"], "--allow", "gzip") +
              check(nginx, "zlib:6", ["setting", "zlib:1", *["brotli:2"] * Path(BROTLI_MODULE).exists()], "--allow", "gzip,brotli") +
              check(db_bench, "zlib:6", ["setting", "format"], "--allow", "zstd") +
              check(db_bench, "zstd:3", ["setting", "format"], "--allow", "lz4,snappy", "--tolerance", "15") +
              check(bsdtar, "zstd:12", ["setting"], "--allow", "same"))
    if misses:
        sys.exit(f"{misses} forecasts are off by more than {BYTES_LIMIT:.0%} in bytes or {CPU_LIMIT:.0%} in CPU time")
