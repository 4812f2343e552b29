"""The same dataset in Spark, on a local cluster of two workers, and in pyarrow."""

import json
import shutil

from fleet import FleetCase
from support import BUILD, PROGRAMS, ROOT

SPARK = BUILD / "spark"
PYARROW = """import json, pyarrow.compute as pc, pyarrow.dataset as ds
def total(table, column): return pc.sum(ds.dataset(f'set/activity/{table}', partitioning='hive').to_table()[column]).as_py()
print(json.dumps({'calls': total('totals', 'calls'), 'compressed_bytes': total('totals', 'compressed_bytes'),
                  'time_ns': total('site_values', 'time_ns'), 'site_bytes': total('site_values', 'uncompressed_bytes')}))"""


class OtherEngines(FleetCase):
    def setUp(self):
        super().setUp()
        self.paths = self.make_profiles()
        self.comptrace("export", "-o", "set", "in")

    def spark(self, *period):
        home, = SPARK.glob("lib/python3.??/site-packages/pyspark")
        env = {"SPARK_HOME": str(home), "PYSPARK_PYTHON": str(SPARK / "bin/python"), "JAVA_HOME": str(SPARK / "lib/jvm"),
               "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_SCALA_VERSION": "2.13"}
        return json.loads(self.call(home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false",
                                    "--conf", "spark.sql.shuffle.partitions=4", ROOT / "examples/fleet/summary.py", BUILD / "sql",
                                    self.folder / "set", *period, env=env).stdout)

    def test_pyarrow_has_the_sums_of_the_profiles(self):
        self.assertEqual(json.loads(self.call(SPARK / "bin/python", "-c", PYARROW).stdout), self.expected_sums(self.profiles))

    def test_spark_gives_duckdbs_summary(self):
        summary = self.spark()
        self.assertEqual(summary, self.query())
        expected = self.expected_sums(self.profiles)
        for key in "calls", "compressed_bytes", "time_ns":
            self.assertEqual(sum(row[key] for row in summary["by_codec"]), expected[key])

    def test_spark_finds_the_same_waste(self):
        self.make_wasteful_profiles()
        self.comptrace("export", "-o", "set", "waste")
        waste = self.query()["waste"]
        self.assertIn("costly-level", [row["kind"] for row in waste])
        self.assertEqual(self.spark()["waste"], waste)

    def test_version_1_alone_and_with_version_2(self):
        shutil.rmtree(self.folder / "set")
        self.call("bsdtar", "-xf", ROOT / "tests/compatibility/formats/dataset-1.tar.gz")
        (self.folder / "dataset-1").rename(self.folder / "set")
        self.assertEqual(self.spark(), self.query())
        self.comptrace("export", "-o", "set", "in")
        self.assertEqual(self.spark(), self.query())

    def test_for_a_period_with_copies_and_calls(self):
        self.comptrace("record", "--", PROGRAMS / "service", input="10\n")
        self.comptrace("export", "-o", "other", "comptrace.rec", *self.paths[2:])
        shutil.copytree(self.folder / "other", self.folder / "set", dirs_exist_ok=True)
        self.assertEqual(self.spark("2026-01-01T09:15", "2026-01-01T11:00"), self.query("--from", "2026-01-01T09:15", "--to", "2026-01-01T11:00"))
