"""`scan` with more codecs and ways of linking than CI has time to build."""

import glob
import os
import shutil

from scanning import Scanning, build_go, build_rust, cpu_ns
from support import IS_ROOT, NOBODY, log_text

GO = os.environ.get("GO", "go")
IN_GO = "main.pack", "main.unpack"


class Go(Scanning):
    def test_other_peoples_codecs(self):
        service = build_go(self.folder / "service", files=("service.go", "other_codecs.go"), go=GO)
        for name, codec in ("klauspost-gzip", "zlib"), ("zstd", "zstd"), ("s2", "s2"), ("snappy", "snappy"), ("lz4", "lz4"):
            with self.subTest(name):
                self.assert_finds_true_shares(service, name, "0", seconds=3, codec=codec, callers=IN_GO)

    def test_position_independent_and_linked_by_the_c_linker(self):
        for flags in ("-buildmode=pie",), ("-buildmode=pie", "-ldflags=-s -w -linkmode=external"), ("-ldflags=",):
            with self.subTest(flags):
                service = build_go(self.folder / "service", *flags, go=GO)
                profile = self.assert_finds_true_shares(service, "gzip", "0", seconds=3, callers=IN_GO)
                self.assertGreater(cpu_ns(profile, "main.feed"), 0)


class Rust(Scanning):
    def test_with_names_inlined_and_stripped(self):
        for flags, callers in ((("-g", "-Clto", "-Ccodegen-units=1"), ("service::pack", "service::unpack")), ((), ("service::pack", "service::unpack")),
                               (("-Cstrip=symbols",), (None, None))):
            service = build_rust(self.folder / "service", *flags, with_snap=True)
            for name, codec in ("gzip", "zlib"), ("snap", "snappy"):
                with self.subTest(name, flags=flags):
                    self.assert_finds_true_shares(service, name, "0", seconds=3, codec=codec, callers=callers)

    def test_stripped_code_that_is_inlined_into_the_users_is_found_or_named(self):
        service = build_rust(self.folder / "service", "-Cstrip=symbols", "-Clto", "-Copt-level=3", with_snap=True)
        self.assert_finds_true_shares(service, "gzip", "0", seconds=3)
        profile = self.scan("--pid", str(self.serve(service, "snap", "0").pid), "--duration", "3")
        if not cpu_ns(profile, direction="decompress"):
            self.assertIn("Not seen: snappy in service, which is stripped", self.summary)


class Programs(Scanning):
    def test_pglz_in_postgresql(self):
        folder = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)
        if not folder:
            self.skipTest("needs PostgreSQL")
        self.folder.chmod(0o777)
        as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] * IS_ROOT
        self.call(*as_user, f"{folder}/initdb", "-N", "data")
        profile = self.scan("--", *as_user, f"{folder}/postgres", "--single", "-F", "-D", "data", "postgres", input="""
            CREATE TABLE pages AS SELECT string_agg(md5((i % 50)::text), ' ') AS page FROM generate_series(1, 1000000) i GROUP BY i / 500
            SELECT sum(length(page || i)) FROM pages, generate_series(1, 10) i
            """)
        self.assertGreater(cpu_ns(profile, "toast_compress_datum", codec="pglz", direction="compress"), 0)
        self.assertGreater(cpu_ns(profile, codec="pglz", direction="decompress"), 0)

    def test_what_pigz_does_in_zlibs_callbacks_is_its_own(self):
        (self.folder / "in").write_bytes(log_text(1 << 20, 1) * 30)
        self.call("pigz", "-1", "in")
        profile = self.scan("--", "pigz", "-dp1", "in.gz")
        self.assertEqual({(site["codec"], site["direction"]) for site in profile["sites"]}, {("zlib", "decompress")})
        self.assertLess(cpu_ns(profile), 0.95 * profile["meta"]["cpu_ns"])

    def test_nodes_built_in_codecs(self):
        if not shutil.which("node"):
            self.skipTest("needs node")
        (self.folder / "in").write_bytes(log_text(1 << 20, 1))
        profile = self.scan("--", "node", "-e", "text = fs.readFileSync('in'); for (i = 0; i < 9; i++) zlib.gzipSync(text); zlib.brotliCompressSync(text)")
        for codec in "zlib", "brotli":
            self.assertGreater(cpu_ns(profile, codec=codec, direction="compress"), 0)
