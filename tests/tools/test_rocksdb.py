"""A real server's pools of threads."""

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
