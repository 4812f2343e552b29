"""Profiles of real runs, as if from several machines and hours."""

import json
import os
import shutil
import sys
import unittest
from collections import Counter

from support import BUILD, PROGRAMS, Case, log_text

DUCKDB = shutil.which("duckdb") or shutil.which("duckdb", path=BUILD / "duckdb/bin")
needs_duckdb = unittest.skipUnless(DUCKDB, "needs duckdb")
NINE_O_CLOCK = 1767258000 * 10**9  # of 2026-01-01
HOUR = 3600 * 10**9


class FleetCase(Case):
    def make_profiles(self, folder="in"):
        runs = (("web", [PROGRAMS / "service"], "--period", "20000", "--warmup", "0"), ("web", [PROGRAMS / "service"], "--mode", "calls", "--period", "7", "--warmup", "9"),
                ("db", [PROGRAMS / "wasteful", "store_secrets"]), ("db", [PROGRAMS / "wasteful", "guess_sizes"], "--period", "300000", "--warmup", "0"),
                ("web", [PROGRAMS / "service"], "--period", "70001", "--warmup", "0"), ("batch", [PROGRAMS / "simulated", "9999", "400", "0"], "--memory", "128K"))
        os.mkdir(self.folder / folder)
        self.profiles = []
        for number, (service, command, *options) in enumerate(runs):
            profile = self.profile(*command, options=("--tag", f"service={service}", "--tag", "zone=a", *options), input="999\n")
            profile["meta"].update(host=f"host{number % 4}", start_unix_ns=NINE_O_CLOCK + number * HOUR // 2)
            self.save(f"{folder}/{number}.json", profile)
            self.profiles.append(profile)
        return [f"{folder}/{number}.json" for number in range(len(runs))]

    def save(self, name, profile):
        (self.folder / name).write_text(json.dumps(profile))
        return name

    def query(self, *words, folder="set"):
        return json.loads(self.comptrace("query", "--format", "json", folder, *words).stdout)

    def make_wasteful_profiles(self, folder="waste"):
        """Every kind of finding, in streams and single calls. Some runs are shared by services."""
        os.mkdir(self.folder / folder)
        twins = dict(line.split()[::-1] for line in self.call(PROGRAMS / "twins").stdout.splitlines()[::-1])
        runs = [[PROGRAMS / "twins", name] for name in (*twins.values(), "read_backwards-0", "flush_zlib-Z_SYNC_FLUSH")]
        runs += [[PROGRAMS / "wasteful", name] for name in ("store_secrets", "guess_sizes")]
        runs += [[sys.executable, "-c", f"import lzma, zlib\nfor n in range(20): zlib.compress({log_text(60000, 1)} + bytes([n]), 9)"]] * 3
        for number, command in enumerate(runs):
            self.save(f"{folder}/{number}.json", self.profile(*command, options=("--tag", f"service=s{number % 2}")))

    def assert_same_waste(self, rows, findings):
        queried, reported = Counter(), Counter()
        for sums, items in (queried, rows), (reported, findings):
            for item in items:
                sums[item["kind"]] += item["wasted_ns"]
        self.assertEqual(set(queried), set(reported))
        for kind in reported:
            self.assertAlmostEqual(queried[kind], reported[kind], delta=100, msg=kind)
        return reported

    def expected_sums(self, profiles):
        return {"calls": sum(row["calls"] for profile in profiles for row in profile["totals"]),
                "compressed_bytes": sum(row["compressed_bytes"] for profile in profiles for row in profile["totals"]),
                "time_ns": sum(site["time_ns"] or 0 for profile in profiles for site in profile["sites"]),
                "site_bytes": sum(site["uncompressed_bytes"] for profile in profiles for site in profile["sites"])}

    def sums(self, *words, folder="set"):
        return self.query("SELECT sum(calls) calls, sum(compressed_bytes) compressed_bytes, (SELECT sum(time_ns) FROM activity) time_ns,"
                          " (SELECT sum(uncompressed_bytes) FROM activity) site_bytes FROM totals", *words, folder=folder)[0]
