"""comptrace diff: what it finds, and how seldom it finds what is not there."""

import itertools
import json

from profiles import profile, site
from support import CC, COMMAND, PROGRAMS, Case, slow


@slow
class Diff(Case):
    def simulate(self, name, seed, growth=0, workload=0, period=10):
        (self.folder / name).parent.mkdir(exist_ok=True)
        self.preloaded(PROGRAMS / "simulated", "20000", "8", str(growth), str(workload),
                       output=name, mode="calls", period=period, warmup=0, seed=seed, unwinder="none")
        return name

    def diff(self, *words, status=0):
        return json.loads(self.comptrace("diff", "--format", "json", *words, status=status).stdout)

    @staticmethod
    def alarms(result):
        return [(row.get("site"), key) for row in result["codecs"] + result["sites"]
                for key, change in row.items() if isinstance(change, dict) and change["significant"]]

    def save(self, name, **changes):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(json.dumps(profile(**changes)))
        return name

    def test_the_same_workload_seldom_raises_an_alarm(self):
        pairs = [self.diff(self.simulate("a", 2 * pair), self.simulate("b", 2 * pair + 1)) for pair in range(200)]
        alarms = sum(bool(self.alarms(pair)) for pair in pairs)
        intervals = [row[key]["interval_percent"] for pair in pairs for row in pair["sites"] for key in ("compressed_bytes", "ratio")]
        covered = sum(low <= 0 <= high for low, high in intervals) / len(intervals)
        print(f"false alarms in {alarms} of 200 pairs; intervals held in {covered:.1%} ... ", end="", flush=True)
        self.assertLessEqual(alarms, 10)
        self.assertTrue(0.93 <= covered <= 0.97, covered)

    def test_with_default_options_a_program_does_not_fail_against_itself_but_a_worse_one_does(self):
        kinds = {"one-shot": "store_page", "threads": "store_page", "many-sites": "store_page", "split-streams": "split_streams", "drained-streams": " pack"}
        pairs, failures = list(itertools.combinations("0123456789", 2)), {}
        for kind, function in kinds.items():
            for seed, more in *((seed, []) for seed in "0123456789"), ("10", ["worse"]):
                self.comptrace("run", "--seed", f"1{seed}", "-o", seed, "--", PROGRAMS / "repeatable", kind, "20000", *more)
            self.assertLess(sum(site["samples"] for site in self.load("0")["sites"]), 0.7 * sum(row["calls"] for row in self.load("0")["totals"]), kind)
            failures[kind] = 0
            for pair in pairs:
                process = self.start(COMMAND, "diff", "--fail-above", "5", *pair)
                self.assertIn("Significant regressions above 5%", process.communicate()[0])
                failures[kind] += process.returncode
            blamed = [row["site"] for row in self.diff("--fail-above", "5", "0", "10", status=1)["sites"] if row["ratio"] and row["ratio"]["regression"]]
            self.assertTrue(any(function in name for name in blamed), (kind, blamed))
        self.assertLessEqual(sum(failures.values()), 0.05 * len(kinds) * len(pairs), failures)

    def save_exactly(self, name, *sites, version=2, unsampled_calls=0):
        """Each site is a dict of changes. The totals are their sum, but for the unsampled calls."""
        sites = [site(**{"samples": 1000, "calls": 1000, "cpu_ns": 1e9 if version == 2 else None, "stderr": {}, **each}) for each in sites]
        for each in sites:
            each.setdefault("ratio_uncompressed_bytes", each["uncompressed_bytes"])
            each.setdefault("ratio_compressed_bytes", each["compressed_bytes"])
        total = {key: sum(each[key] for each in sites) for key in ("calls", "uncompressed_bytes", "compressed_bytes")}
        total = {**total, "calls": total["calls"] + unsampled_calls, "codec": "zstd", "direction": "compress", "errors": 0}
        return self.save(name, comptrace=version, sites=sites, totals=[total])

    def test_a_site_may_have_made_the_calls_that_went_unsampled(self):
        for version in 1, 2:
            self.save_exactly("a", {}, version=version, unsampled_calls=300)
            self.save_exactly("b", {"samples": 1200, "calls": 1200}, {"program": "rare", "samples": 9, "calls": 9, "uncompressed_bytes": 0, "compressed_bytes": 0}, unsampled_calls=91)
            self.assertEqual(self.alarms(self.diff("--fail-above", "5", "a", "b")), [])

    def test_sites_on_the_same_streams_are_one_row_if_any_run_links_them(self):
        def stream(early, **link):
            return ({"program": "feed", "compressed_bytes": early, **link},
                    {"program": "finish", "uncompressed_bytes": 0, "compressed_bytes": (1 << 20) - early, "cpu_ns": None, "time_ns": 9e9, **link})
        for version in 1, 2:
            result = self.diff("--fail-above", "0", self.save_exactly("a", *stream(1000), version=version), self.save_exactly("b", *stream(900000, stream_group=7)))
            row, = result["sites"]
            self.assertEqual((row["site"], row["with_other_stacks"], row["ratio"]["old"], row["ratio"]["new"]), ("finish: db < main", True, 4, 4))

    def test_what_a_full_table_gave_up_is_not_judged(self):
        half = {"samples": 500, "calls": 500}
        self.save_exactly("a", {**half, "incomplete": True}, {"overflow": True, "stack": [], "samples": 1500, "calls": 1500}, {"program": "kept"})
        self.save_exactly("b", {}, {"program": "gone"}, {"program": "kept"})
        self.assertEqual({row["site"]: row["calls"]["p_value"] for row in self.diff("--fail-above", "0", "a", "b")["sites"]},
                         {"db: db < main": None, "gone: db < main": None, "(table full)": None, "kept: db < main": 1})
        self.assertIn("table was full", self.comptrace("diff", "a", "b").stdout)

    def test_calls_that_wait_for_workers_are_judged_only_from_repeats(self):
        for workers in 0, 2:
            self.diff("--fail-above", "5", self.save_exactly("a", {"workers": workers}),
                      self.save_exactly("b", {"workers": workers, "samples": 1200, "calls": 1200}), status=0 if workers else 1)

    def test_it_judges_by_cpu_time_if_every_run_has_it(self):
        for run in range(3):
            for side, elapsed, cpu, version in ("usual", 2, 1, 2), ("busy", 9, 1, 2), ("slower", 2, 1.5, 2), ("version-1", 2, None, 1):
                self.save_exactly(f"{side}/{run}", {"time_ns": elapsed * 1e9 + run * 1e6, "cpu_ns": cpu and cpu * 1e9 + run * 1e6},
                                  {"program": "other", "time_ns": 3e9, "cpu_ns": cpu and 1e8}, version=version)
        for old, new, judged, status in (("usual", "busy", "cpu_ns", 0), ("usual", "slower", "cpu_ns", 1), ("version-1", "usual", "time_ns", 0),
                                         ("usual", "version-1", "time_ns", 0), ("version-1", "busy", "time_ns", 1)):
            result = self.diff("--fail-above", "5", old, new, status=status)
            row, = (row for row in result["sites"] if row["site"].startswith("db"))
            self.assertEqual((result["judged_time"], row["time_ns"]["old"], row["cpu_ns"] is not None), (judged, 2001000000, judged == "cpu_ns"))
            self.assertIn("by CPU time." if judged == "cpu_ns" else "by elapsed time.", self.comptrace("diff", old, new).stdout)
        for old, costliest in ("usual", "db"), ("version-1", "other"):
            self.assertEqual(self.diff(old, "usual")["sites"][0]["site"], f"{costliest}: db < main")

    def test_it_finds_two_percent_and_says_where(self):
        for seed in range(10):
            result = self.diff(self.simulate("a", seed, period=3), self.simulate("b", 100 + seed, growth=2, period=3))
            self.assertIn(("simulated site=0", "ratio"), self.alarms(result))
            self.assertAlmostEqual(next(row for row in result["sites"] if row["site"].endswith("=0"))["ratio"]["change_percent"], -2, delta=1)
        total = self.diff("a", self.simulate("b", 0, growth=2 * 8**0.5))["codecs"][0]["compressed_bytes"]
        self.assertTrue(total["significant"])
        self.assertAlmostEqual(total["change_percent"], 2, delta=0.1)
        self.assertEqual(self.diff("--fail-above", "1", "a", "b", status=1)["codecs"][0]["compressed_bytes"]["regression"], True)
        self.diff("--fail-above", "10", "a", "b")
        self.diff("--fail-above", "1", "b", "a")

    def test_repeats_allow_for_a_workload_that_varies(self):
        for run in range(10):
            self.simulate(f"{'ab'[run % 2]}/{run}.json", run, workload=run)
        result = self.diff("a", "b")
        self.assertEqual((result["old_runs"], result["new_runs"]), (5, 5))
        self.assertEqual([alarm for alarm in self.alarms(result) if alarm[1] not in ("time_ns", "cpu_ns")], [])

    def test_time_is_judged_only_from_repeats(self):
        for side, seconds in ("a", (3.0, 3.1, 2.9, 3.0)), ("b", (3.6, 3.8, 3.4, 3.6)):
            for run, time in enumerate(seconds):
                self.save(f"{side}/{run}", sites=[site(time_ns=time * 1e9)])
        time = self.diff("--fail-above", "15", "a", "b", status=1)["sites"][0]["time_ns"]
        # On the logarithms, Welch's t is 6.867 with 4.9 degrees of freedom, which are rounded down.
        self.assertAlmostEqual(time["p_value"], 0.002355, places=5)
        self.assertAlmostEqual(time["interval_percent"][1], 29.090, places=2)
        for sides in ("a/0", "b/0"), ("a", "b/0"):
            time = self.diff("--fail-above", "0", *sides)["sites"][0]["time_ns"]
            self.assertEqual((time["p_value"], time["significant"]), (None, False))
        self.assertEqual((time["unproven"], round(time["change_percent"], 6)), ("needs repeats", 20))
        self.assertRegex(self.comptrace("diff", "a/0", "b/0").stdout, r"(?s)\A[^\n]*time \+20.0% \(unproven\).*3.00 s → 3.60 s +\+20.0%\?.*\? is unproven")
        self.assertRegex(self.comptrace("diff", "--details", "a/0", "b/0").stdout, r"time +3.00 s +3.60 s +\+20.0%\? +needs repeats")

    def test_two_builds_match_by_function_names(self):
        source = """#include <zstd.h>
            char in[9999], out[9999];
            PADDING
            __attribute__((noinline)) void kept(void) { ZSTD_compress(out, 9999, in, 9999, LEVEL); }
            __attribute__((noinline)) void OTHER(void) { ZSTD_compress(out, 9999, in, 999, 1); }
            int main(void) { kept(); OTHER(); }"""
        (self.folder / "a.c").write_text(source)
        for name, flags in ("old", ["-DPADDING=", "-DLEVEL=9", "-DOTHER=dropped"]), ("new", ["-DPADDING=void more(void) {}", "-DLEVEL=1", "-DOTHER=added"]):
            self.call(*CC, "-g", "a.c", *flags, "-lzstd")
            self.profile("./a.out")
            (self.folder / "comptrace.json").rename(self.folder / name)
        self.assertEqual({row["site"]: (row["status"], row["old_algorithm"], row["new_algorithm"]) for row in self.diff("old", "new")["sites"]},
                         {"a.out: kept < main": ("both", "zstd:9", "zstd:1"), "a.out: dropped < main": ("vanished", "zstd:1", None),
                          "a.out: added < main": ("new", None, "zstd:1")})
        text = self.comptrace("diff", "old", "new").stdout
        for expected in "zstd:9 → zstd:1 .* kept < main", "zstd:1, vanished .* dropped < main", "zstd:1, new .* added < main":
            self.assertRegex(text, expected)

    def test_names_stay_text(self):
        self.save("a", sites=[site(program="<b>|[x](y)\033\n# @all")])
        self.assertIn(r"\<b\>\|\[x\](y)\\x1b\\x0a# \@all", self.comptrace("diff", "--format", "markdown", "a", "a").stdout)
        self.assertNotIn("\033", self.comptrace("diff", "a", "a").stdout)

    def test_bad_input(self):
        self.save("runs/a")
        (self.folder / "runs/b").write_text("{")
        (self.folder / "empty").mkdir()
        for words, cause in ((["runs", "runs/a"], "runs/b: truncated"), (["runs/a"], "OLD NEW"), (["empty", "runs/a"], "no profile"),
                             (["--fail-above", "2%", "runs/a", "runs/a"], "expected a number")):
            self.assertIn(cause, self.refused("diff", *words))
