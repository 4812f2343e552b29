"""How close the estimates come, over a million calls of the mix on 20 sites."""

import json
import statistics

from measure import SCRATCH, preloaded, row, rows, table

CALLS = 10**6


def profile(**options):
    """The samples, each site's bytes, and how far each site's time is from the host's own clock."""
    clocked = rows("clock", "lz4", 0, CALLS, env=preloaded(output="accuracy.json", **options))[0]
    sites = json.loads((SCRATCH / "accuracy.json").read_text())["sites"]

    def by_site(field):
        return [sum(site[field] for site in sites if site["labels"]["site"] == chr(ord("a") + number)) for number in range(len(clocked))]
    return sum(by_site("samples")), by_site("uncompressed_bytes"), error(by_site("cpu_ns"), clocked)


def error(estimates, truths):
    return statistics.fmean((one / truth - 1)**2 for one, truth in zip(estimates, truths))**0.5


def accuracy():
    every = profile(mode="calls", period=1)
    cost = profile()
    by_calls = profile(mode="calls", period=round(CALLS / cost[0]))
    table("Mode", "Samples", "Error of all bytes", "Of a site's bytes", "Of a site's time")
    for name, (samples, sizes, time_error) in ("`calls`, `period=1`", every), ("`cost`, the default", cost), ("`calls`", by_calls):
        row(name, f"{samples:,}", f"{sum(sizes) / sum(every[1]) - 1:+.2%}", f"{error(sizes, every[1]):.2%}", f"{time_error:.2%}")
    print(f"\n`cost` is {error(by_calls[1], every[1]) / error(cost[1], every[1]):.1f} times closer than `calls` for bytes, "
          f"and {by_calls[2] / cost[2]:.1f} times for time.")
