"""The command on large inputs."""

import json
import random
import re
import shutil
import statistics

from measure import COMMAND, HOST, SCRATCH, call, estimate, row, seconds_and_megabytes, table


def report():
    for sites in 10000, 100000:
        call(COMMAND, "run", "--mode", "calls", "--period", "1", "--memory", "128M", "--live", f"{sites}.live", "-o", f"{sites}.json",
             "--", HOST, "loop", "lz4", 200, 3 * sites, sites)
    table("`report`", "10,000 sites", "100,000 sites", "Ratio")
    for name, suffix in ("A saved profile", "json"), ("A live file", "live"):
        runs = [[seconds_and_megabytes(COMMAND, "report", SCRATCH / f"{sites}.{suffix}")[0] for sites in (10000, 100000)] for _ in range(20)]
        small, large = map(estimate, zip(*runs))
        ratio = statistics.median(large / small for small, large in runs)
        row(name, small.show(" s", 2, ""), large.show(" s", 2, ""), f"{ratio:.1f}×")


def make_fleet(count):
    """Minutes of 200 hosts in 20 services. Each is a real profile of 100 sites, with its figures scaled at random."""
    call(COMMAND, "run", "--warmup", "0", "--period", "100000", "-o", "model.json", "--", HOST, "loop", "lz4", 20000, 20000, 100)
    model, rng = json.loads((SCRATCH / "model.json").read_text()), random.Random(1)
    # The host's first call has a stack of its own, and is sometimes sampled.
    model["sites"] = [site for site in model["sites"] if site["samples"] > 1]
    assert len(model["sites"]) == 100

    def scaled(value, key=None):
        if isinstance(value, dict):
            return {name: scaled(each, name) for name, each in value.items()}
        if key in ("level", "window_log", "stack") or isinstance(value, (str, bool)) or not value:
            return value
        return [scaled(each) for each in value] if isinstance(value, list) else round(value * rng.uniform(0.5, 2), 0 if isinstance(value, int) else 6)

    for number in range(count):
        folder = SCRATCH / "fleet" / str(number // 1000)
        folder.mkdir(parents=True, exist_ok=True)
        service = f"service{number % 20}"
        meta = {**model["meta"], "host": f"host{number % 200}", "tags": {"service": service}, "duration_ns": 60 * 10**9,
                "start_unix_ns": 1767258000 * 10**9 + number // 200 * 60 * 10**9}
        sites = [{**scaled(site), "program": service} for site in model["sites"]]
        text = json.dumps({**model, "meta": meta, "totals": [scaled(row) for row in model["totals"]], "sites": sites, "findings": []})
        (folder / f"{number}.json").write_text(re.sub(r"\.0\b(?=[,}\]])", "", text))


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def fleet():
    make_fleet(10000)
    table("Profiles of 100 sites", "1,000", "10,000", "Ratio", "Peak memory")
    for name, output in ("merge", "merged.json"), ("export", "set"):
        def measure(inputs):
            shutil.rmtree(SCRATCH / "set", ignore_errors=True)
            return seconds_and_megabytes(COMMAND, name, "-o", SCRATCH / output, SCRATCH / inputs)
        (small, _), (large, peak) = measure("fleet/0"), measure("fleet")
        row(f"`{name}`", f"{small:.1f} s", f"{large:.1f} s", f"{large / small:.1f}×", f"{peak:.0f} MB")
    as_json, as_parquet = size_of(SCRATCH / "fleet"), size_of(SCRATCH / "set")
    print(f"\nThe JSON is {as_json:.0f} MB, and the dataset {as_parquet:.1f} MB: {as_json / as_parquet:.1f} times smaller. "
          f"The summary takes {seconds_and_megabytes(COMMAND, 'query', SCRATCH / 'set')[0]:.1f} s.")
    shutil.rmtree(SCRATCH / "fleet")


def long_recording():
    call(COMMAND, "record", "--lossless", "-o", "long.rec", "--", HOST, "loop", "lz4", 65536, 31000, 20)
    table(f"A recording of {(SCRATCH / 'long.rec').stat().st_size / 1e9:.1f} GB", "Time", "Peak memory")
    for words in ("replay", "--speed", "0"), ("advise", "--budget", "20", "--top", "1"), ("report",):
        seconds, peak = seconds_and_megabytes(COMMAND, *words, SCRATCH / "long.rec")
        row(f"`{words[0]}`", f"{seconds:.1f} s", f"{peak:.0f} MB")
    (SCRATCH / "long.rec").unlink()
