"""A real server's pools of threads."""

import json

from support import EVERY_CALL, Case, functions


class RocksDb(Case):
    def test_flushes_compactions_and_requests_are_told_apart(self):
        profile = self.profile("db_bench", "--db=db", "--benchmarks=fillrandom,compact,readrandom", "--num=8000", "--reads=200", "--threads=2",
                               "--write_buffer_size=262144", "--compression_type=snappy", options=(*EVERY_CALL, "--threads", "on", "--depth", "128"))
        jobs = {"rocksdb::FlushJob::Run": "rocksdb:high", "rocksdb::CompactionJob::Run": "rocksdb:low", "rocksdb::DBImpl::GetImpl": "db_bench"}
        for job, thread in jobs.items():
            self.assertEqual({site["labels"]["thread"] for site in profile["sites"]
                              if any((name or "").startswith(job + "(") for name in functions(profile, site))}, {thread}, job)
        groups = self.report("--group-by", "thread", "comptrace.json")["groups"]
        self.assertCountEqual([group["thread"] for group in groups], jobs.values())
        self.assertEqual(sum(group["calls"] for group in groups), sum(total["calls"] for total in profile["totals"]))

    def test_diff_follows_its_sites_from_zstd_to_lz4(self):
        for codec in "zstd", "lz4":
            self.comptrace("run", "-o", codec, "--", "db_bench", f"--db={codec}.db", "--benchmarks=fillseq,flush,readrandom", "--num=20000", "--reads=2000",
                           "--seed=1", f"--compression_type={codec}")
        rows = json.loads(self.comptrace("diff", "--format", "json", "zstd", "lz4").stdout)["sites"]
        self.assertEqual({(row["direction"], row["old_algorithm"], row["new_algorithm"]) for row in rows if row["calls"]["old"] + row["calls"]["new"] > 100},
                         {("compress", "zstd:3", "lz4:1"), ("decompress", "zstd", "lz4")})
        text = self.comptrace("diff", "zstd", "lz4").stdout
        self.assertRegex(text, r"\A.*[Ll]arger: CPU time .*\(unproven\); ratio -")
        self.assertRegex(text, r"zstd:3 → lz4:1 .* CompressData")
        self.assertLess(len(text.splitlines()), 25, text)
