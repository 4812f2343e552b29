"""What users stored with release 0.1.0 opens whole: each subcommand still says of it what that release said.

formats/make-samples made the samples. It also runs these tests on that release with WRITE_ANSWERS set, which
stores the answers in place of checking them.
"""

import gzip
import itertools
import json
import os
import shutil
from pathlib import Path

from fleet import FleetCase, needs_duckdb
from live import LiveCase
from support import PROGRAMS, ROOT
from test_html import Page
from test_pprof import Pprof

SAMPLES = ROOT / "tests/compatibility/formats"
ANSWERS = SAMPLES / "answers-1.json.gz"
PROFILES = "saved-1.json", "live-1", "recording-1"
TABLES = "modules", "frames", "stacks", "sites", "profiles", "totals", "site_values", "calls", "activity"
CODECS = {"zstd", "zlib", "lz4", "brotli", "snappy", "xz", "bzip2", "libdeflate"}
# Sentences that the reader makes up, and may word better.
WORDING = {"advice", "evidence"}


def stored_answers():
    return json.loads(gzip.decompress(ANSWERS.read_bytes())) if ANSWERS.exists() else {}


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(each, keys) for key, each in value.items() if key not in keys}
    return [without(each, keys) for each in value] if isinstance(value, (list, tuple)) else value


def differences(old, new, place=""):
    """`new` may have fields that `old` has not. All else must be equal."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from differences(old[key], new[key], f"{place}.{key}") if key in new else [f"{place}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place} was {old!r:.200}, and is {new!r:.200}"


def as_version_2(old):
    """What rightly changes when a profile of version 1 is written today."""
    if not isinstance(old, dict) or old.get("comptrace") != 1 or "sites" not in old or "meta" not in old:
        return old
    meta = {**old["meta"], "start_unix_ns": (old["meta"]["start_unix_ns"] + 512) // 1024 * 1024}
    # No saving may exceed the CPU time that was used.
    elapsed = sum(site["time_ns"] or 0 for site in old["sites"])
    scale = min(meta.get("cpu_ns", elapsed) / elapsed, 1)
    findings = [{**each, **{key: round(each[key] * scale) for key in ("wasted_ns", "stderr_ns")}} for each in old["findings"]]
    return {**old, "comptrace": 2, "meta": meta, "findings": findings}


def by_name(text):
    """Of lines that end in a value."""
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


class Formats(LiveCase, FleetCase):
    def setUp(self):
        super().setUp()
        shutil.copy(SAMPLES / "saved-1.json", self.folder)
        for name in "live-1", "recording-1":
            (self.folder / name).write_bytes(gzip.decompress((SAMPLES / f"{name}.gz").read_bytes()))
        self.call("bsdtar", "-xf", SAMPLES / "dataset-1.tar.gz")

    def check(self, question, answer, ignored=()):
        # A live file's profile lasts until it is read, and is of the host that reads it.
        answer = without(answer, {*WORDING, *ignored, *(["duration_ns", "host"] if "live-1" in question else [])})
        if "WRITE_ANSWERS" in os.environ:
            ANSWERS.write_bytes(gzip.compress(json.dumps({**stored_answers(), question: answer}).encode(), mtime=0))
        else:
            self.assertEqual(list(differences(as_version_2(stored_answers()[question]), answer))[:10], [], question)

    def output(self, question, **arguments):
        return self.comptrace(*question.split(), **arguments).stdout

    def check_json(self, question, ignored=()):
        self.check(question, json.loads(self.output(question)), ignored)

    def check_pprof(self, question, content):
        pprof = Pprof(content)
        # CPU time comes after the types that the release had.
        self.assertEqual([list(each) for each in pprof.types[4:]], [["cpu", "nanoseconds"]])
        samples = [{**sample, "values": sample["values"][:4]} for sample in pprof.samples]
        self.check(question, {"types": pprof.types[:4], "mappings": list(pprof.mappings.values()), "samples": samples})

    def rows(self, dataset, sql):
        return json.loads(self.comptrace("query", "--format", "json", dataset, sql).stdout)

    def test_the_comparison_allows_new_fields_and_nothing_else(self):
        old = {"a": [{"b": 1, "c": None}]}
        self.assertEqual(list(differences(old, {"a": [{"b": 1, "c": None, "d": 2}], "e": 3})), [])
        for rows in [{"b": 2, "c": None}], [{"b": 1}], [], old["a"] * 2, None:
            self.assertEqual(len(list(differences(old, {"a": rows}))), 1, rows)

    def test_the_samples_have_something_of_everything(self):
        for name in PROFILES:
            with self.subTest(name):
                profile = self.report(name)
                self.assertLessEqual({(codec, way) for codec in (*CODECS, "rle") for way in ("compress", "decompress")},
                                     {(site["codec"], site["direction"]) for site in profile["sites"]})
                self.assertEqual(len({row["codec"] for row in profile["totals"]} - CODECS), 24)
                self.assertEqual(len({finding["kind"] for finding in profile["findings"]}), 7)
                for field in "labels", "streamed", "dictionary", "workers", "errors", "signatures":
                    self.assertTrue(any(site.get(field) for site in profile["sites"]), field)
        for profile in map(self.report, PROFILES[:2]):
            self.assertEqual({site["stderr"]["calls"] > 0 for site in profile["sites"]}, {False, True})
            self.assertTrue(any(site.get("overflow") for site in profile["sites"]))
            self.assertEqual(profile["meta"]["options"]["codecs"], "zstd,libdeflate,custom")

    def test_a_saved_profile_reads_back_as_it_was_written(self):
        self.assertEqual(list(differences(without(as_version_2(self.load("saved-1.json")), WORDING), self.report("saved-1.json"))), [])

    def test_the_samples_of_version_2_open_whole(self):
        shutil.copy(SAMPLES / "saved-2.json", self.folder)
        (self.folder / "live-2").write_bytes(gzip.decompress((SAMPLES / "live-2.gz").read_bytes()))
        saved = without(self.load("saved-2.json"), WORDING)
        again = self.report("saved-2.json")
        self.assertEqual(list(differences(saved, again)), [])
        for field in "cpu_ns", "stream_group", "sampled", "overflow", "labels", "waste":
            self.assertTrue(any(site.get(field) for site in saved["sites"]), field)
        # It was saved from that live file. Frames are left out, since their names came from the program.
        live = self.report("live-2")
        for part in "totals", "dropped", "sites":
            self.assertEqual(list(differences(without(saved[part], {"stack"}), live[part]))[:10], [], part)

    def test_report(self):
        for name in PROFILES:
            with self.subTest(name):
                self.check_json(f"report --format json {name}")
                self.check_json(f"report --format json --group-by codec,direction,level,label,function,size {name}")
                for value in "time", "calls", "uncompressed", "compressed":
                    question = f"report --format folded --value {value} {name}"
                    self.check(question, sorted(self.output(question).splitlines()))
                self.output(f"report --format pprof -o pprof {name}")
                self.check_pprof(f"pprof of {name}", (self.folder / "pprof").read_bytes())
                data, = (script["text"] for script in Page(self.output(f"report --format html {name}")).all("script") if "json" in script.get("type", ""))
                self.check(f"report --format json {name}", json.loads(data))
                text = self.output(f"report --top 0 {name}")
                for site in self.report(name)["sites"]:
                    self.assertIn(site["codec"], text)

    def test_merge(self):
        self.check_json("merge " + " ".join(PROFILES))

    def test_diff(self):
        for name in PROFILES:
            question = f"diff --format json saved-1.json {name}"
            answer = json.loads(self.output(question))
            if "WRITE_ANSWERS" not in os.environ:
                self.assertEqual(answer["judged_time"], "time_ns")
                if name == "live-1":
                    self.check_followed_sites(stored_answers()[question]["sites"], answer["sites"])
                    answer["sites"] = stored_answers()[question]["sites"]
                for part in ["codecs"] if name == "live-1" else ["codecs", "sites"]:
                    for then, now in zip(stored_answers()[question][part], answer[part], strict=True):
                        self.check_verdicts(then, now)
            self.check(question, answer)

    def check_followed_sites(self, then, now):
        """This sample has no names, so the release took its sites for new ones. They are now followed, with the same figures."""
        self.assertEqual([(row["codec"], row["direction"], row["site"], row["status"]) for row in now],
                         [(row["codec"], row["direction"], row["site"], "both") for row in stored_answers()["diff --format json saved-1.json saved-1.json"]["sites"]])
        for codec in {(row["codec"], row["direction"]) for row in then}:
            for key, side in itertools.product(("calls", "uncompressed_bytes", "compressed_bytes", "time_ns"), ("old", "new")):
                self.assertAlmostEqual(*(sum(row[key][side] for row in rows if (row["codec"], row["direction"]) == codec and row[key]) for rows in (then, now)), places=2)

    def check_verdicts(self, then, now):
        """The release raised false alarms, so some verdicts must now be more cautious. Those that are get its values back."""
        for key, old in then.items():
            if not isinstance(old, dict):
                continue
            new = now[key]
            self.assertLessEqual(new["significant"], old["significant"])
            # Only these two left calls unsampled. lz4's are in the overflow site, and zstd has workers.
            is_uncertain = then["direction"] == "compress" and (then["codec"] in ("zstd", "lz4") if "site" in then else
                                                                then["codec"] in ("zstd", "all") and key == "calls")
            if is_uncertain:
                if new["p_value"] is not None:
                    self.assertGreaterEqual(new["p_value"], old["p_value"])
                new.update({field: old[field] for field in ("interval_percent", "p_value", "significant")})
            # The correction depends on all the other comparisons.
            if is_uncertain or 0 < (old["adjusted_p_value"] or 0) < 1:
                new["adjusted_p_value"] = old["adjusted_p_value"]

    def test_serve(self):
        for name in PROFILES:
            with self.subTest(name):
                self.start_server(name)
                self.check(f"/profile.json of {name}", json.loads(self.get("/profile.json")))
                self.check(f"/metrics of {name}", by_name(self.get("/metrics").decode()))
                self.check_pprof(f"pprof of {name}", self.get("/debug/pprof/compression"))

    def test_ctl_tail_save_and_top(self):
        self.check("ctl live-1", by_name(self.output("ctl live-1")))
        self.check("tail live-1", list(map(json.loads, self.output("tail live-1").splitlines())))
        self.check("save live-1", self.load(Path(self.output("save -o saved live-1").strip())))
        top = self.output("top --every 0.01 live-1")
        for row in self.report("live-1")["totals"]:
            self.assertRegex(top, rf"(?m)^{row['codec']} {row['direction']} .* {row['calls']:,}$")

    def test_todays_library_goes_on_with_the_live_file(self):
        before = by_name(self.output("ctl live-1"))
        self.preloaded(PROGRAMS / "service", live="live-1", input="10\n")
        self.preloaded(PROGRAMS / "simulated", "7", "1", "0", live="live-1")
        after = by_name(self.output("ctl live-1"))
        # The service calls zlib too, which the file's `codecs` option leaves out.
        self.assertEqual({name: int(after[name]) - int(before.get(name, 0)) for name in after if name.endswith(".calls") and after[name] != before.get(name)},
                         {"stats.calls": 17, "stats.zstd.compress.calls": 10, "stats.model.compress.calls": 7})

    def test_replay(self):
        # What today's codecs make of the payloads depends on their versions, and on the machine.
        for words in "", "--with snappy ":
            question = f"replay --speed 0 --format json {words}recording-1"
            answer = json.loads(self.output(question))
            frames = answer["frames"]
            frames["same_size"] = frames.get("same_size", 0) + frames.pop("other_size", 0)
            answer["results"].sort(key=lambda row: (row["algorithm"], row["direction"]))
            self.check(question, answer, ignored=("compressed_bytes", "time_ns", "elapsed_ns", "peak_memory_bytes"))
        with open(self.folder / "recording-1", "rb") as file:
            self.assertIn(f"Replayed {answer['calls']} calls", self.output("replay --speed 0 -", stdin=file))

    def test_advise(self):
        question = "advise --budget 0.1 --top 3 --format json recording-1"
        # Another level no longer gets the credit for a reused context.
        answer = self.output(question).replace("new formats keep theirs", "the other choices keep theirs")
        self.check(question, json.loads(answer), ignored=("candidates", "recommendations", "untried"))

    def check_tables(self, dataset):
        for table in TABLES:
            rows = self.rows(dataset, f"SELECT * FROM {table}")
            self.assertTrue(rows, table)
            # Sorted by the columns that the release had, since new ones may come in any place.
            columns = list(stored_answers().get(table, rows)[0])
            self.check(table, sorted(without(rows, {"batch_id"}), key=lambda row: json.dumps([row.get(name) for name in columns if name != "batch_id"])))

    @needs_duckdb
    def test_query(self):
        self.check_tables("dataset-1")
        question = "query --format json dataset-1"
        old, new = stored_answers()[question], json.loads(self.output(question))
        self.check(question, {**new, "waste": old["waste"]})
        # The release's waste did not agree with its own report. Its columns stay.
        self.assertLessEqual(set(old["waste"][0]), set(new["waste"][0]))
        self.output("merge -o both.json saved-1.json recording-1")
        self.assert_same_waste(new["waste"], self.report("both.json")["findings"])

    @needs_duckdb
    def test_export_gives_the_rows_that_it_gave(self):
        self.output("export -o new saved-1.json recording-1")
        self.check_tables("new")

    @needs_duckdb
    def test_export_adds_to_the_dataset_and_knows_what_is_there(self):
        def files():
            return {path: path.read_bytes() for path in (self.folder / "dataset-1").rglob("*") if path.is_file()}
        before = files()
        self.assertIn("added 0 of 2", self.comptrace("export", "-o", "dataset-1", "saved-1.json", "recording-1").stderr)
        self.assertEqual(files(), before)
        self.assertIn("added 1 of 3", self.comptrace("export", "-o", "dataset-1", *PROFILES).stderr)
        self.assertLess(before.items(), files().items())
        self.assertIn(self.folder / "dataset-1/_comptrace-dataset-2", files())
        self.assertEqual(self.rows("dataset-1", "SELECT sum(calls) AS calls FROM totals"),
                         [{"calls": sum(row["calls"] for name in PROFILES for row in self.report(name)["totals"])}])
