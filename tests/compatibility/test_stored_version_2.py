"""The samples of version 2 of the recording and the dataset, which formats/make-samples made, open whole."""

import gzip
import json
import shutil

from fleet import FleetCase, needs_duckdb
from support import total
from test_formats import SAMPLES
from test_what_if import RecordingCase


class StoredVersion2(RecordingCase, FleetCase):
    def setUp(self):
        super().setUp()
        (self.folder / "a.rec").write_bytes(gzip.decompress((SAMPLES / "recording-2.gz").read_bytes()))
        self.call("bsdtar", "-xf", SAMPLES / "dataset-2.tar.gz")
        (self.folder / "dataset-2").rename(self.folder / "set")

    def test_the_recording_has_what_its_bytes_say(self):
        calls, profile, replayed = self.calls(), self.report("a.rec"), self.replay()
        self.assertEqual((self.folder / "a.rec").read_bytes()[8], 2)
        self.assertEqual((total(profile, "calls") + total(profile, "calls", "decompress"), replayed["calls"], len(calls)), (258, 258, 258))
        for key in "cpu_ns", "time_ns":
            self.assertEqual(sum(site[key] or 0 for site in profile["sites"] if not site.get("worker")), sum(call[key] for call in calls))
        self.assertTrue(any(call["cpu_ns"] != call["time_ns"] for call in calls))
        self.assertTrue(any(site.get("stream_group") for site in profile["sites"]))
        self.assertNotIn("round_trip_failed", replayed["frames"])
        self.assertTrue(all(row["recorded_cpu_ns"] > 0 for row in replayed["results"]))
        advised, = json.loads(self.comptrace("advise", "--budget", "0.1", "--top", "1", "--format", "json", "a.rec").stdout)["sites"]
        self.assertGreater(advised["cpu_ns"], 0)

    @needs_duckdb
    def test_the_dataset_has_the_rows_that_the_recording_gives_today(self):
        self.assertIn("added 0 of 1", self.comptrace("export", "-o", "set", "a.rec").stderr)
        self.comptrace("export", "-o", "new", "a.rec")
        for sql in "SELECT * EXCLUDE (batch_id) FROM activity WHERE service = 'recorded'", "SELECT * EXCLUDE (batch_id) FROM calls":
            stored = self.query(sql)
            self.assertTrue(any(row["cpu_ns"] for row in stored))
            # A later kind of waste is NULL in the sample, and 0 in a new export.
            known = {key for row in stored for key, value in row.items() if value is not None}
            self.assertCountEqual(*([json.dumps([row[key] for key in known]) for row in rows] for rows in (stored, self.query(sql, folder="new"))))

    @needs_duckdb
    def test_datasets_of_both_versions_can_be_copied_together(self):
        self.call("bsdtar", "-xf", SAMPLES / "dataset-1.tar.gz")
        old, new = self.sums(folder="dataset-1"), self.sums()
        shutil.copytree(self.folder / "dataset-1", self.folder / "set", dirs_exist_ok=True)
        self.assertEqual(self.sums(), {key: old[key] + new[key] for key in old})
        self.assertEqual({row["service"]: row["clock"] for row in self.query()["by_service"]}, {"shop": "mixed", "recorded": "mixed"})
