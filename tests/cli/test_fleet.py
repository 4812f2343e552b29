"""merge, export and query."""

import csv
import io
import json
import random
import shutil
import signal

from fleet import DUCKDB, FleetCase, needs_duckdb
from profiles import profile, site
from support import BUILD, COMMAND, PROGRAMS, ROOT, slow, total


class Merge(FleetCase):
    def merge(self, *words, **arguments):
        return self.comptrace("merge", *words, **arguments).stdout

    def test_any_order_gives_the_same_bytes_and_any_grouping_the_same_figures(self):
        paths = self.make_profiles()
        expected = self.merge("in")
        for seed in range(5):
            self.assertEqual(self.merge(*random.Random(seed).sample(paths, len(paths))), expected)
        self.merge("-o", "a", paths[0], paths[1], paths[2])
        self.merge("-o", "b", paths[5], "a", paths[3])
        whole, grouped = json.loads(expected), json.loads(self.merge(paths[4], "b"))
        for one, other in zip(whole["sites"], grouped["sites"], strict=True):
            for errors in "stderr", "sampling_stderr":
                for key, error in one.pop(errors, {}).items():
                    self.assertAlmostEqual(other[errors].pop(key), error, delta=0.002)
            for each in one, other:
                each.update(stderr=None, sampling_stderr=None, ratio_stderr_parts=None, waste={kind: waste["time_ns"] for kind, waste in each.get("waste", {}).items()})
        self.assertEqual({**grouped, "findings": None}, {**whole, "findings": None})

    def test_nothing_is_lost(self):
        self.make_profiles()
        merged = json.loads(self.merge("in"))
        self.assertEqual(self.expected_sums([merged]), self.expected_sums(self.profiles))
        sites = [site for profile in self.profiles for site in profile["sites"]]
        self.assertLess(len(merged["sites"]), len(sites))
        for measure in lambda site: site["stderr"]["time_ns"]**2, lambda site: sum(site["call_sizes"][11:]), lambda site: site["samples"]:
            self.assertAlmostEqual(sum(map(measure, merged["sites"])) / sum(map(measure, sites)), 1, places=7)
        self.assertEqual(merged["dropped"]["samples"], self.profiles[-1]["dropped"]["samples"])
        self.assertGreater(merged["dropped"]["samples"], 0)
        self.assertEqual(merged["meta"]["tags"], {"zone": "a"})
        self.assertNotIn("period", merged["meta"]["options"])

    def test_folders_lists_and_bad_files(self):
        paths = self.make_profiles()
        expected = self.merge(*paths)
        self.assertEqual(self.merge("-", input="\ufeff" + "\r\n".join(paths) + "\r\n\r\n"), expected)
        self.assertEqual(self.merge(input="in\n"), expected)
        (self.folder / "in/.hidden").write_text("{")
        for _ in range(2):
            self.merge("-o", "in/all.json", "in")
            self.assertEqual((self.folder / "in/all.json").read_text(), expected)
        (self.folder / "in/deeper").mkdir()
        (self.folder / "in/deeper/cut.json").write_text(expected[:999])
        result = self.comptrace("merge", "-o", "in/all.json", "in", "gone.json", status=2)
        self.assertRegex(result.stderr, r"\Acomptrace: in/deeper/cut.json: truncated.*\ncomptrace: gone.json: No such file.*\ncomptrace: skipped 2 of 8 files\n\Z")
        self.assertEqual((self.folder / "in/all.json").read_text(), expected)
        self.assertIn("a list of paths", self.refused("merge", "-", input=expected))
        self.assertIn("no profile", self.refused("merge", input=""))


class WithoutDuckdb(FleetCase):
    def test_it_says_how_to_get_it(self):
        shutil.copy(COMMAND, self.folder)
        for words in ("export", "-o", "set", "a.json"), ("query", "."):
            self.assertIn("conda install -c conda-forge duckdb-cli", self.call("./comptrace", *words, env={"PATH": "/none"}, status=2).stderr)
            self.assertIn("cannot find ./none", self.refused(*words, env={"COMPTRACE_DUCKDB": "./none"}))
        self.assertEqual(self.files(), ["comptrace"])


@slow
@needs_duckdb
class Dataset(FleetCase):
    def export(self, *words, folder="set", **arguments):
        return self.comptrace("export", "-o", folder, *words, **arguments).stderr

    def contents(self, folder="set"):
        return {path.relative_to(self.folder / folder): (path.stat().st_ino, path.read_bytes()) for path in (self.folder / folder).rglob("*") if path.is_file()}

    def raw_calls(self):
        return int(self.call(DUCKDB, "-init", "/dev/null", "-noheader", "-list", "-c", "SELECT sum(calls) FROM 'set/activity/totals/*/*/*.parquet'").stdout)

    def test_sums_equal_the_profiles_and_the_summary_adds_up(self):
        self.make_profiles()
        self.export("in")
        expected = self.expected_sums(self.profiles)
        self.assertEqual(self.sums(), expected)
        summary = self.query()
        for part in "by_service", "by_codec", "by_level", "by_call_size", "by_library", "trend":
            self.assertEqual(sum(row["time_ns"] for row in summary[part]), expected["time_ns"], part)
            self.assertEqual(sum(row["cpu_ns"] for row in summary[part]), sum(site["cpu_ns"] for each in self.profiles for site in each["sites"]), part)
        self.assertEqual({row["service"]: row["hosts"] for row in summary["by_service"]}, {"web": 2, "db": 2, "batch": 1})
        self.assertEqual({(row["kind"], row["function"]) for row in summary["waste"] if row["service"] == "db"},
                         {("incompressible", "store_secrets"), ("failed-calls", "guess_sizes")})
        self.assertIn(["zstd", self.profiles[0]["meta"]["codec_versions"]["zstd"]], [[row["codec"], row["codec_version"]] for row in summary["versions"]])
        self.assertRegex(self.comptrace("query", "set").stdout, r"By service\nservice +hosts +time +calls +uncompressed +compressed +cpu +clock\n")
        for part in summary:
            self.assertEqual(self.query("-f", BUILD / f"sql/{part}.sql"), summary[part], part)
        stack = self.query("SELECT f.function FROM sites JOIN stacks USING (stack_id), unnest(frame_ids) WITH ORDINALITY u(frame_id, depth)"
                           " JOIN frames f USING (frame_id) JOIN modules USING (module_id) WHERE labels['tenant'] = 'b' ORDER BY depth LIMIT 2")
        self.assertEqual([row["function"] for row in stack], ["render_page", "main"])

    def test_adding_rewrites_nothing_and_a_profile_counts_once(self):
        paths = self.make_profiles()
        self.export(*paths[:4], paths[0])
        before = self.contents()
        as_reals = json.loads(json.dumps(self.profiles[1]), parse_int=float)
        (self.folder / "edited.json").write_text(json.dumps({**as_reals, "extra": 1}, indent=1, sort_keys=True).replace("\n", "\r\n"))
        self.assertIn("added 0 of 2", self.export("edited.json", paths[2]))
        self.assertEqual(self.contents(), before)
        self.assertIn("added 2 of 6", self.export("in"))
        self.assertLess(before.items(), self.contents().items())
        self.assertEqual(self.sums(), self.expected_sums(self.profiles))
        self.assertEqual(self.raw_calls(), self.sums()["calls"])

    def test_exports_of_different_machines_can_be_copied_together(self):
        paths = self.make_profiles()
        self.export(*paths[:4])
        self.export(*paths[2:], folder="other")
        shutil.copytree(self.folder / "other", self.folder / "set", dirs_exist_ok=True)
        self.assertEqual(self.sums(), self.expected_sums(self.profiles))

    def test_an_hours_query_opens_only_that_hours_files(self):
        self.make_profiles()
        self.export("in")
        others = [path for path in (self.folder / "set").rglob("date=*/*/*.parquet") if path.parent.name != "hour=10"]
        self.assertEqual(len(others), 6)
        for path in others:
            path.write_text("reading this would fail")
        for period in ("2026-01-01T10", "2026-01-01T11"), ("2026-01-01 11:00:00+01:00", "2026-01-01T11:00Z"):
            self.assertEqual(self.sums("--from", period[0], "--to", period[1]), self.expected_sums(self.profiles[2:4]))
        self.assertEqual(self.sums("--from", "2026-01-01T10:15", "--to", "2026-01-01T11"), self.expected_sums(self.profiles[3:4]))
        self.assertEqual(self.query("--from", "2026-01-02")["by_service"], [])
        self.comptrace("query", "set", status=2)

    def test_an_interrupted_export_leaves_nothing_half_written(self):
        paths = self.make_profiles()
        self.export(paths[0])
        for ending, status in ("kill -9 $PPID", -signal.SIGKILL), ("exit 1", 2):
            (self.folder / "failing").write_text(f'#!/bin/sh\n"{DUCKDB}" "$@"\n{ending}\n')
            (self.folder / "failing").chmod(0o755)
            self.export("--duckdb", "./failing", "in", status=status)
            self.assertEqual(len(list((self.folder / "set").rglob("*.parquet"))), 7)
            self.assertEqual(self.sums(), self.expected_sums(self.profiles[:1]))
        # Cut off while its files were being moved: only the profiles are still waiting.
        self.export(*paths[1:3], folder="other")
        (self.folder / "set/.ready/metadata").mkdir(parents=True)
        (self.folder / "other/metadata/profiles").rename(self.folder / "set/.ready/metadata/profiles")
        shutil.copytree(self.folder / "other", self.folder / "set", dirs_exist_ok=True)
        self.assertEqual(self.sums(), self.expected_sums(self.profiles[:1]))
        self.export("in")
        self.assertEqual(self.sums(), self.expected_sums(self.profiles))
        self.assertEqual(self.raw_calls(), self.sums()["calls"])
        self.assertEqual(list((self.folder / "set").glob(".*")), [])

    def test_a_recording_gives_a_row_for_each_call_and_no_payload(self):
        self.comptrace("record", "--tag", "service=web", "--", PROGRAMS / "service", input="100\n")
        for _ in range(2):
            self.export("comptrace.rec")
        self.assertEqual(self.query("SELECT codec, function, count(*) n, sum(uncompressed_bytes) bytes FROM calls GROUP BY ALL ORDER BY 1"),
                         [{"codec": "zlib", "function": "compress2", "n": 50, "bytes": 50000}, {"codec": "zstd", "function": "ZSTD_compressCCtx", "n": 100, "bytes": 400000}])
        self.assertEqual(self.sums()["calls"], 150)
        self.assertEqual(self.query("SELECT sum(cpu_ns) cpu_ns FROM calls"), [{"cpu_ns": sum(site["cpu_ns"] for site in self.report("comptrace.rec")["sites"])}])
        self.assertNotIn("BLOB", {row["column_type"] for row in self.query("DESCRIBE stored_calls")})

    def test_it_ranks_by_cpu_time_where_a_row_has_it_and_says_so(self):
        for number, (service, time, cpu) in enumerate((("waits", 90, 1), ("works", 9, 8), ("old", 5, None), ("both", 20, 2), ("both", 4, None))):
            content = profile(comptrace=2 if cpu else 1, sites=[site(time_ns=time * 1000, cpu_ns=cpu and cpu * 1000, level=number)])
            content["meta"]["tags"] = {"service": service}
            self.export(self.save("a.json", content))
        summary = self.query()
        self.assertEqual([(row["service"], row["time_ns"], row["cpu_ns"], row["clock"]) for row in summary["by_service"]],
                         [("works", 9000, 8000, "cpu"), ("both", 24000, 2000, "mixed"), ("old", 5000, None, "elapsed"), ("waits", 90000, 1000, "cpu")])
        self.assertEqual([row["level"] for row in summary["by_level"]], [1, 2, 4, 3, 0])

    def test_a_sites_row_says_how_it_was_measured(self):
        measured = site(cpu_ns=7000, stderr={"cpu_ns": 12}, stream_group=5, incomplete=True)
        self.export(self.save("a.json", profile(comptrace=2, sites=[measured], totals=[])), self.save("b.json", profile(sites=[site(time_ns=9000)])))
        self.assertEqual(self.query("SELECT cpu_ns, cpu_ns_stderr, stream_group, incomplete, flags FROM activity ORDER BY cost_ns"),
                         [{"cpu_ns": 7000, "cpu_ns_stderr": 12, "stream_group": 5, "incomplete": True, "flags": 0},
                          {"cpu_ns": None, "cpu_ns_stderr": None, "stream_group": None, "incomplete": False, "flags": 0}])
        self.assertEqual(len(self.query("SELECT * FROM sites")), 1)

    def assert_waste_as_reported(self, *paths):
        shutil.rmtree(self.folder / "set", ignore_errors=True)
        self.export(*paths)
        self.comptrace("merge", "-o", "all.json", *paths)
        return self.assert_same_waste(self.query("-f", BUILD / "sql/waste.sql"), self.report("all.json")["findings"])

    def test_waste_has_the_kinds_and_sums_of_the_merged_report(self):
        self.make_wasteful_profiles()
        self.assertLessEqual({"costly-level", "repeated-input", "frequent-flushes", "incompressible"}, set(self.assert_waste_as_reported("waste")))

    def test_waste_is_sure_only_where_the_report_is(self):
        def waste(kind, count=500, stderr=0, **properties):
            return site(**{"time_ns": 10**9, **properties}, waste={kind: {"count": count, "uncompressed_bytes": 9999, "time_ns": 10**8, "stderr_ns": stderr}})

        sites = [waste("tiny-inputs", count=60), waste("incompressible", stderr=3e7), waste("context-churn", codec="snappy"),
                 waste("failed-calls", time_ns=10**11), *(waste("no-gain", time_ns=10**9 + n) for n in range(12))]
        content = profile(sites=[{**each, "program": str(n)} for n, each in enumerate(sites[:3] + sites[4:])])
        self.assertEqual(set(self.assert_waste_as_reported(self.save("a.json", content))), {"no-gain"})
        content["meta"]["host"] = "another"
        self.assertEqual(set(self.assert_waste_as_reported("a.json", self.save("b.json", content))), {"no-gain", "tiny-inputs", "incompressible"})
        self.assertEqual(self.assert_waste_as_reported(self.save("c.json", profile(sites=[sites[3]]))), {})

    def test_files_may_lack_a_kind_of_waste_or_have_a_later_one(self):
        self.profile(PROGRAMS / "wasteful", "store_secrets")
        self.export("comptrace.json")
        before = self.query()
        self.assertTrue(before["waste"])
        path, = (self.folder / "set/activity/site_values").rglob("*.parquet")
        self.call(DUCKDB, "-init", "/dev/null", "-c", f"COPY (SELECT * EXCLUDE (tiny_inputs_ns), 7 AS later_ns FROM read_parquet('{path}', hive_partitioning = false)) TO 'other.parquet'")
        (self.folder / "other.parquet").rename(path)
        self.assertEqual(self.query(), before)
        self.assertEqual(self.query("SELECT DISTINCT tiny_inputs_ns, later_ns FROM activity"), [{"tiny_inputs_ns": None, "later_ns": 7}])

    def test_names_stay_text(self):
        names = ["=1+1", "'); DROP VIEW sites; --", 'a,"b"\\', "\n.shell touch hacked", "\033[2J", "@x", " -1", "NULL", "", "é"]
        folder = "o'dd [a]*\n.x=1"
        content = profile(sites=[site(program=name, labels={name: name}) for name in names])
        content["meta"]["tags"] = {"service": names[0]}
        self.export(self.save("a.json", content), folder=folder)
        shown = [name.replace("\n", r"\x0a").replace("\033", r"\x1b") for name in names]
        sql = "SELECT program, labels[program] AS label, -1 AS number, NULL AS nothing FROM activity"
        self.assertCountEqual(self.query(sql, folder=folder), [{"program": name, "label": name, "number": -1, "nothing": None} for name in shown])
        rows = list(csv.reader(io.StringIO(self.comptrace("query", "--format", "csv", folder, sql).stdout)))
        self.assertCountEqual([row[0] for row in rows[1:]], ["'" + name if name.strip()[:1] in tuple("=@-") else name for name in shown])
        self.assertEqual({row[2] for row in rows[1:]}, {"-1"})
        self.assertNotIn("\033", self.comptrace("query", folder, "SELECT chr(27) || program FROM sites").stdout)
        self.assertEqual(self.sums(folder=folder)["calls"], total(content, "calls"))
        self.assertNotIn("hacked", self.files())

    def test_keys_that_print_alike_make_one_entry_of_a_sorted_map(self):
        self.export(self.save("a.json", profile(sites=[site(labels={"\033": "x", "Z": "y", r"\x1b": "x"})])))
        self.assertEqual(self.query("SELECT unnest(map_keys(labels)) AS key FROM sites"), [{"key": "Z"}, {"key": r"\x1b"}])

    def test_a_result_keeps_its_columns_types_and_digits(self):
        self.export(self.save("a.json", profile()))
        sql = f"""CREATE TEMP TABLE t AS SELECT {2**100}::HUGEINT AS huge;
                  SELECT 2 AS z, '2' AS z, huge, 1.50 AS decimal, true AS yes, 'nan'::DOUBLE AS nan, [1, 2] AS list FROM t"""
        self.assertEqual(self.comptrace("query", "--format", "json", "set", sql).stdout,
                         f'[\n {{"z": 2, "z": "2", "huge": {2**100}, "decimal": 1.50, "yes": true, "nan": "nan", "list": "[1, 2]"}}]\n')
        self.assertEqual(self.query("SELECT 0.5::DECIMAL(2,2) a, -0.5::DECIMAL(2,2) b, 0::DECIMAL(2,2) c, '.5' d"), [{"a": 0.5, "b": -0.5, "c": 0, "d": ".5"}])
        for format, empty in ("table", "a  b\n"), ("csv", "a,b\n"), ("json", "[]\n"):
            self.assertEqual(self.comptrace("query", "--format", format, "set", "SELECT 1 a, 2 b WHERE false").stdout, empty)
        self.assertIn("several results", self.refused("query", "set", "SELECT 1; SELECT 1, 2"))

    def test_bad_input(self):
        (self.folder / "bad.json").write_text("[")
        self.assertIn("skipped 1 of 2 files", self.export(self.save("a.json", profile()), "bad.json", status=2))
        self.assertEqual(self.sums()["calls"], 60000)
        self.assertIn("nonsense", self.comptrace("query", "set", "SELECT nonsense FROM sites", status=2).stderr)
        for words, cause in ((["."], "not a dataset"), (["none"], "No such file"), (["set", "--from", "2026-02-30"], "expected a time"),
                             (["set", "--from", "2026-02-01", "--to", "2026-01-01"], "before")):
            self.assertIn(cause, self.refused("query", *words))
        (self.folder / "set/_comptrace-dataset-3").touch()
        self.assertIn("format 3", self.refused("query", "set"))
