"""The summary of `comptrace query`, on Spark, from the same files and the same SQL. It prints JSON.

    spark-submit summary.py /usr/local/share/comptrace hdfs:///fleet [FROM [TO]]

FROM and TO are in UTC, such as 2026-12-25 or 2026-12-25T09:00.
"""

import json
import sys
from datetime import datetime
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

METADATA = ("modules", "frames", "stacks", "sites")
PARTITIONED = {"profiles": "metadata", "totals": "activity", "site_values": "activity", "calls": "activity"}
QUERIES = ("by_service", "by_codec", "by_level", "by_call_size", "by_library", "waste", "versions", "trend")


def define_views(spark: SparkSession, queries: Path, dataset: str, start: datetime, end: datetime) -> None:
    # The first test spares the other hours' files, and the second cuts within an hour.
    period = (f"format_string('%s %02d', CAST(date AS STRING), hour) BETWEEN '{start:%Y-%m-%d %H}' AND '{end:%Y-%m-%d %H}'"
              f" AND start >= TIMESTAMP_NTZ '{start}' AND start < TIMESTAMP_NTZ '{end}'")
    missing = []
    for table in (*METADATA, *PARTITIONED):
        try:  # files of different releases have different columns
            rows = spark.read.option("mergeSchema", True).parquet(f"{dataset}/{PARTITIONED.get(table, 'metadata')}/{table}")
        except AnalysisException:  # a table with no rows has no folder
            missing.append(f"stored_{table}")
            continue
        if table in PARTITIONED:
            rows = rows.where(period).drop("date", "hour")
        rows.createOrReplaceTempView(f"stored_{table}")
    for statement in (queries / "views.sql").read_text().split(";\n"):
        if statement.strip() and not any(table in statement for table in missing):
            spark.sql(statement)


def main(queries: str, dataset: str, start: str = "1970-01-01", end: str = "9999-01-01") -> None:
    spark = SparkSession.builder.appName("comptrace").config("spark.sql.session.timeZone", "UTC").getOrCreate()
    define_views(spark, Path(queries), dataset, datetime.fromisoformat(start), datetime.fromisoformat(end))
    summary = {name: [row.asDict() for row in spark.sql(Path(queries, f"{name}.sql").read_text()).collect()] for name in QUERIES}
    print(json.dumps(summary, indent=1))
    spark.stop()


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
