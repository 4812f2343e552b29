"""Makes the change that advise recommends in bsdtar, and compares the result with the forecast."""

import json
import re
import statistics

from measure import COMMAND, SCRATCH, call, row, table


def tar(level):
    return "bsdtar", "--zstd", "--options", f"zstd:compression-level={level}", "-cf", "a.tar.zst", "/usr/include"


def seconds_in_zstd(level):
    call(COMMAND, "run", "--mode", "calls", "--period", "1", "-o", "tar.json", "--", *tar(level))
    return sum(site["time_ns"] for site in json.loads((SCRATCH / "tar.json").read_text())["sites"]) / 1e9


def forecast():
    table("bsdtar on `/usr/include`", "Forecast", "Result", "Error")
    for level, tolerance in (12, 5), (6, 15):
        call(COMMAND, "record", "--lossless", "-o", "tar.rec", "--", *tar(level))
        site, = json.loads(call(COMMAND, "advise", "--budget", "40", "--tolerance", tolerance, "--format", "json", "tar.rec"))["sites"]
        choice = site["recommendations"]["fastest_within_tolerance"]
        new_level = int(re.fullmatch(r"zstd:(-?\d+)", choice["name"])[1])
        # The machine's speed drifts, so the old level is run again beside the new one.
        share = statistics.median(seconds_in_zstd(new_level) / seconds_in_zstd(level) for _ in range(5))
        seconds_in_zstd(new_level)
        size, expected_share = (SCRATCH / "a.tar.zst").stat().st_size, choice["time_ns"] / site["time_ns"]
        size_error, time_error = choice["compressed_bytes"] / size - 1, expected_share / share - 1
        change = f"zstd:{level} → {choice['name']}"
        row(f"{change}, bytes", f"{choice['compressed_bytes']:,}", f"{size:,}", f"{size_error:+.2%}")
        row(f"{change}, share of the old time", f"{expected_share:.1%}", f"{share:.1%}", f"{time_error:+.1%}")
