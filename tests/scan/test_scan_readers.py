"""No reader makes up calls, bytes or findings for a scanned site."""

import json

from fleet import FleetCase, needs_duckdb
from profiles import profile, scan, scanned, site

COUNTED = ("calls", "uncompressed_bytes", "compressed_bytes", "time_ns")


class Readers(FleetCase):
    def setUp(self):
        super().setUp()
        self.save("scan.json", scan(scanned(), scanned(codec="zstd", cpu_ns=1e9, samples=500)))
        self.save("run.json", profile(sites=[site(cpu_ns=3e9)]))

    def test_the_text(self):
        text = self.comptrace("report", "scan.json").stdout
        self.assertRegex(text, r"by scanning: 3.00 s ±5.5%, 37.5% of the 8.00 s")
        self.assertRegex(text, r"\ndb +7 +zlib +compress +2.00 s ±5.9% +25.0%\n")
        self.assertNotRegex(text, r"calls \S|ratio|[Ff]indings|Totals")
        self.assertIn("none matches the filter", self.comptrace("report", "--codec", "xz", "scan.json").stdout)

    def test_whatever_else_a_scanned_site_claims_is_dropped(self):
        self.save("claims.json", scan(scanned(codec="zstd", level=19, calls=5, uncompressed_bytes=9, compressed_bytes=3, time_ns=7,
                                              waste={"tiny-input": {"count": 999, "time_ns": 2e9}})))
        read = self.report("claims.json")
        self.assertEqual([read["sites"][0][field] for field in (*COUNTED, "ratio")], [None] * 5)
        self.assertEqual(read["findings"], [])
        self.assertIn("cpu_ns is missing", self.refused("report", self.save("bad.json", scan(scanned(cpu_ns=None)))))

    def test_merging_adds_scans_up_and_keeps_them_from_the_totals(self):
        self.save("lossy.json", {**scan(scanned()), "dropped": {"lost_samples": 12}})
        self.comptrace("merge", "-o", "all.json", "scan.json", "run.json", "lossy.json")
        merged = self.load("all.json")
        self.assertEqual([(each["codec"], each.get("scanned"), each["cpu_ns"], each["calls"]) for each in merged["sites"]],
                         [("zlib", True, 4e9, None), ("zstd", None, 3e9, 50000), ("zstd", True, 1e9, None)])
        self.assertEqual((merged["totals"], merged["dropped"]["lost_samples"]), (self.report("run.json")["totals"], 12))
        self.assertRegex(self.comptrace("report", "all.json").stdout, r"(?s)CPU time in codecs: \S*3.00 s.*by scanning: 5.00 s")

    def test_groups_and_folded_stacks(self):
        groups = self.report("--group-by", "codec", "scan.json", "run.json")["groups"]
        self.assertEqual([(group["codec"], group["cpu_ns"], group["calls"]) for group in groups], [("zstd", 4e9, None), ("zlib", 2e9, None)])
        self.assertRegex(self.comptrace("report", "--group-by", "codec", "scan.json", "run.json").stdout, r"zstd .* >\S*50,000 .*\nzlib .*% +- +- +- +-\n")
        self.assertIn("db;pid=7;main;db+0x1234;zlib_compress 2000000000\n", self.comptrace("report", "--format", "folded", "scan.json").stdout)
        calls = self.comptrace("report", "--format", "folded", "--value", "calls", "scan.json")
        self.assertEqual(calls.stdout, "")
        self.assertIn("2 sites are from a scan", calls.stderr)

    def test_diff_compares_only_cpu_time_and_ignores_the_pid(self):
        self.save("later.json", scan(scanned(labels={"pid": "8"}, cpu_ns=4e9)))
        self.save("empty.json", scan())
        row = json.loads(self.comptrace("diff", "--format", "json", "scan.json", "later.json").stdout)["sites"][0]
        self.assertEqual((row["status"], row["cpu_ns"]["change_percent"]), ("both", 100))
        for pair in ("scan.json", "run.json"), ("run.json", "empty.json"):
            result = json.loads(self.comptrace("diff", "--format", "json", "--fail-above", "1", *pair).stdout)
            self.assertEqual({row[field] for row in result["codecs"] + result["sites"] for field in (*COUNTED, "ratio")}, {None})
            self.assertIn("are not compared", self.comptrace("diff", *pair).stdout)

    @needs_duckdb
    def test_the_dataset_has_nulls(self):
        self.comptrace("export", "-o", "set", "scan.json", "run.json")
        rows = self.query("SELECT * FROM activity WHERE flags & 1024 > 0 ORDER BY codec")
        self.assertEqual([(row["cpu_ns"], row["cpu_ns_stderr"], row["clock"]) for row in rows], [(2e9, 6e7, "cpu"), (1e9, 6e7, "cpu")])
        self.assertEqual({row[field] for row in rows for field in (*COUNTED, "errors", "already_compressed_ns", "call_sizes")}, {None})
        self.assertEqual([(row["codec"], row["cpu_ns"], row["calls"]) for row in self.query()["by_codec"]], [("zstd", 4e9, 60000), ("zlib", 2e9, None)])
