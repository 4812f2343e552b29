"""The command on large inputs."""

import statistics

from measure import COMMAND, HOST, SCRATCH, call, estimate, row, seconds_and_megabytes, table, verdict


def report():
    for sites in 10000, 100000:
        call(COMMAND, "run", "--mode", "calls", "--period", "1", "--memory", "128M", "--live", f"{sites}.live", "-o", f"{sites}.json",
             "--", HOST, "loop", "lz4", 200, 3 * sites, sites)
    table("`report`", "10,000 sites", "100,000 sites", "Ratio", "Target")
    for name, suffix in ("A saved profile", "json"), ("A live file", "live"):
        runs = [[seconds_and_megabytes(COMMAND, "report", SCRATCH / f"{sites}.{suffix}")[0] for sites in (10000, 100000)] for _ in range(7)]
        small, large = map(estimate, zip(*runs))
        ratio = statistics.median(large / small for small, large in runs)
        row(name, small.show(" s", 2, ""), large.show(" s", 2, ""), f"{ratio:.1f}×", verdict("≤ 2 s, ≤ 12×", large.value <= 2 and ratio <= 12))
