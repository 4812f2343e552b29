"""comptrace doctor, on real programs and on each way in."""

import re
import shutil
import sys
import unittest

from support import BUILD, CC, LIBRARY, PATCH_LIBRARY, ROOT, Case


class Doctor(Case):
    def doctor(self, subject, status=0):
        self.said = self.comptrace("doctor", str(subject), status=status).stdout
        rows = [re.split(r"  +", line) for line in self.said.splitlines()]
        self.versions = {row[0]: row[1] for row in rows if len(row) > 3}
        self.said = " ".join(self.said.split())
        return {row[0]: row[2:4] for row in rows if len(row) > 3 and row[0] != "codec"}

    def test_bsdtar_and_python(self):
        found = self.doctor("bsdtar")
        self.assertEqual(set(found), {"zstd", "zlib", "lz4", "xz", "bzip2"})
        self.assertEqual({way for _, way in found.values()}, {"patched entries"})
        used = self.call("bsdtar", "--version").stdout
        for codec, library in ("zlib", "zlib"), ("xz", "liblzma"), ("bzip2", "bz2lib"), ("lz4", "liblz4"), ("zstd", "libzstd"):
            self.assertIn(f"{library}/{self.versions[codec]} ", used)
        self.assertEqual(set(self.doctor(sys.executable)), {"zlib", "xz", "bzip2"})

    def test_the_zstd_command_and_why_its_profile_is_empty(self):
        self.assertEqual(self.doctor("zstd")["zstd"], ["built into zstd", "not seen"])
        self.assertEqual(self.profile("zstd", "-q", "/etc/passwd", "-o", "a.zst")["totals"], [])
        self.assertIn("zstd has a codec built in, but is stripped", self.result.stderr)
        self.assertIn("Install zstd-dbgsym", self.said)
        self.profile("true")
        self.assertIn("Likely reasons", self.result.stderr)

    @unittest.skipUnless(shutil.which("node"), "needs node")
    def test_node_is_as_doctor_says(self):
        profile = self.profile("node", "-e", "const z = require('zlib'); z.gzipSync('a'); z.brotliCompressSync('a')")
        seen = {row["codec"] for row in profile["totals"]}
        found = self.doctor("node", status=0 if seen else 1)
        self.assertEqual({codec: found[codec][1] != "not seen" for codec in ("zlib", "brotli")},
                         {codec: codec in seen for codec in ("zlib", "brotli")})

    def test_a_stripped_copy_of_a_codec_is_recognised(self):
        for codec in "zlib", "lz4", "brotli", "snappy", "xz", "bzip2":
            with self.subTest(codec):
                self.assertEqual(self.doctor(BUILD / "tests/codec/bare-static" / codec), {codec: [f"built into {codec}", "patched entries"]})
                self.call("strip", "-o", "a", BUILD / "tests/codec/bare-static" / codec)
                self.assertEqual(self.doctor("./a", status=1), {codec: ["built into a", "not seen"]})
                self.call("strip", "-o", "a", BUILD / "tests/codec/static" / codec)
                self.assertEqual(self.doctor("./a"), {codec: ["built into a", "ld --wrap"]})

    def test_each_way_in(self):
        for variant, way in (("shared", "exported names, linked"), ("built-in", "patched entries"), ("static", "ld --wrap"),
                             ("archive-and-shared-zstd", "ld --wrap"), ("wrong-order", "patched entries")):
            self.assertEqual(self.doctor(BUILD / f"tests/hosts/plain.{variant}")["zstd"][1], way)
        self.assertIn("The link order is wrong", self.said)
        self.call("strip", "-o", "a", BUILD / "tests/hosts/plain.built-in")
        self.assertEqual(self.doctor("./a")["zstd"][1], "zstd's hooks")

    def test_a_built_in_codec_without_patching(self):
        self.call(*CC, ROOT / "tests/patching/zlib_user.c", "-l:libz.a")
        self.assertEqual(self.profile("./a.out", options=("--patch", "0"))["totals"], [])
        self.assertIn("libcomptrace.so does not reach", " ".join(self.result.stderr.split()))

    def test_a_command_for_another_libc_is_named(self):
        (self.folder / "a.c").write_text("int main(void) { return 3; }")
        for compiler, cause in (["musl-gcc"], "is linked with musl"), (["gcc", "-m32"], "is a 32-bit program"):
            with self.subTest(cause):
                if not shutil.which(compiler[0]) or self.start(*compiler, "a.c").wait():
                    self.skipTest(f"needs {compiler}")
                self.doctor("./a.out", status=1)
                self.assertIn(f"a.out {cause}, so LD_PRELOAD does not reach it", self.said)
                self.profile("./a.out", status=3)
                self.assertIn(f"a.out {cause}", " ".join(self.result.stderr.split()))

    def test_what_no_preload_reaches(self):
        shutil.copy(BUILD / "tests/hosts/plain", self.folder / "privileged")
        (self.folder / "privileged").chmod(0o4755)
        self.assertEqual(self.doctor("./privileged", status=1)["zstd"][1], "not seen")
        self.assertIn("is set-uid, so LD_PRELOAD does not reach it", self.said)
        (self.folder / "a.c").write_text('#include <zstd.h>\nint main(void) { char out[99]; return !ZSTD_compress(out, 99, "a", 1, 1); }')
        self.call(*CC, "-static", "-s", "a.c", "-lzstd")
        self.assertEqual(self.doctor("./a.out", status=1)["zstd"][1], "not seen")
        self.assertIn("statically linked, so LD_PRELOAD does not reach it. Link it with libcomptrace.a", self.said)
        self.profile("./a.out")
        self.assertIn("a.out is statically linked", self.result.stderr)
        self.assertEqual(self.doctor("true", status=1), {})

    def test_a_process_with_its_plugins(self):
        for library, door in ("", "patched entries"), (PATCH_LIBRARY, "patched entries"), (LIBRARY, "exported names"):
            process = self.start(sys.executable, "-c", "import ctypes; ctypes.CDLL('libsnappy.so.1'); print(flush=True); input()", env={"LD_PRELOAD": str(library)})
            process.stdout.readline()
            self.assertEqual(self.doctor(process.pid)["snappy"][1], door)
            self.assertEqual("comptrace is not in this process" in self.said, not library)

    def test_a_script_and_bad_input(self):
        (self.folder / "script").write_text(f"#!/usr/bin/env {sys.executable}\r\n")
        self.assertIn("zlib", self.doctor("./script"))
        (self.folder / "cut").write_bytes(LIBRARY.read_bytes()[:30])
        for words, cause in ((["./cut"], "neither an ELF"), (["no-such-program"], "not found"), (["/"], "neither"),
                             (["2147483647"], "no such process"), ([], "PROGRAM|PID")):
            self.assertIn(cause, self.refused("doctor", *words))
