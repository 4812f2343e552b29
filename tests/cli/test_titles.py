"""Which frame a site is called by, and how each report shows it."""

import csv
import io
import json
import re
import sys

from fleet import FleetCase, needs_duckdb
from profiles import java, native, python, with_stacks
from support import EVERY_CALL, Case

STANDARD = "/usr/lib/python3.11/"
PACKAGES = "/srv/venv/lib/python3.12/site-packages/"
JDK = "/usr/lib/jvm/17/lib/"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
INTERPRETER = [native(name, "/usr/bin/python3.11") for name in ("zlib_compress", None, "_PyEval_EvalFrameDefault")]
START = [native("Py_RunMain", "/usr/bin/python3.11"), native("main", "/usr/bin/python3.11"), native("__libc_start_main", LIBC)]
SHOP = [*INTERPRETER, python("compress", STANDARD + "gzip.py", 590), python("Shop.send", "/srv/app/shop.py", 4), python("<module>", "/srv/app/shop.py", 9), *START]

# The title of each is its last frame, but where it is the first.
STACKS = {
    "the standard library": [*INTERPRETER, python("GzipFile.write", STANDARD + "gzip.py"), python("zipimporter.load", "<frozen zipimport>"), python("f", "<string>")],
    "other places for it": [native(None, "/opt/py/lib/python3.13t/lib-dynload/_lzma.cpython-313t.so"), native("call", "/opt/py/lib/libpython3.13t.so.1.0"),
                            python("a", "/usr/lib64/python3.9/lzma.py"), python("b", "/opt/lib/python312.zip/bz2.py"), python("f", "gzip.py")],
    "an installed application": [native("compress", PACKAGES + "zstandard/backend_c.so"), python("compress", PACKAGES + "zstandard/__init__.py"),
                                 python("compress", "/usr/lib/python3/dist-packages/brotli.py"), python("f", PACKAGES + "zstd_service/views.py")],
    "a folder with Python's name": [*INTERPRETER, python("f", "/home/me/mylib/python3.11/job.py")],
    "an extension of the user's": [native("f", PACKAGES + "shop/_native.so")],
    "a stripped one": [native(None, PACKAGES + "PIL/_imaging.so"), python("f", PACKAGES + "PIL/ImageFile.py")],
    "an interpreter in a program": [native("zlib_compress", file="./Modules/zlibmodule.c"), native("cfunction_call"), native("_PyEval_EvalFrameDefault"), python("f", "a.py")],
    "and that program's own function": [native("f", file="/src/plugin.c"), native("_PyEval_EvalFrameDefault")],
    "java.util.zip": [native("Java_java_util_zip_Deflater_deflateBytesBytes", JDK + "libzip.so"), {}, java("java.util.zip.Deflater.deflate"),
                      java("jdk.nio.zipfs.ZipPath.write"), java("Shop$$Lambda$14/0x0000000800c03000.run"), java("javafx.Shop.f")],
    "Java's bindings": [native(None, "/tmp/libzstd-jni-1.5.6-1234.so"), native("a", "/tmp/snappy-1.1.10-ab-libsnappyjava.so"), native("b", "/tmp/liblz4-java-77.so"),
                        java("com.github.luben.zstd.Zstd.compress"), java("org.xerial.snappy.Snappy.compress"), java("net.jpountz.lz4.LZ4Compressor.compress"), java("shop.Shop.f")],
    "libzip is not the JDK's": [native("f", "/usr/lib/libzip.so.4")],
    "node": [native("node::ZlibContext::DoThreadPoolWork()", "/usr/bin/node"), {}, {"function": "zlibBufferSync", "file": "node:zlib"}, {"function": "f", "file": "/srv/a.js"}],
    "a codec's file functions": [native(None, "/lib/libz.so.1"), native("gzwrite", "/lib/libz.so.1"), native("gz_comp"), native("f", "/lib/libzookeeper.so.2")],
    "C++": [native("boost::iostreams::detail::zlib_base::xdeflate(int)"), native("void std::__invoke_impl<void (*)(int)>(std::tag, void (*&&)(int))"),
            native("std::function<void ()>::operator()() const"), native("invoke<F>", file="/usr/include/c++/12/bits/invoke.h"), native("std::ostream::flush()", "/lib/libstdc++.so.6"),
            native("std::unique_ptr<char, std::default_delete<char> > (anonymous namespace)::f<int>(std::string const&)")],
    "Rust": [native("_$LT$flate2..gz..write..GzEncoder$LT$W$GT$$u20$as$u20$std..io..Write$GT$::write::h12"), native("std::io::copy::h34"), native("shop::f::h56")],
    "a stripped caller": [native(None), native("f")],
}


class Titles(Case):
    def output(self, content, *words):
        return self.comptrace("report", *words, "-", input=json.dumps(content)).stdout

    def title_depths(self, *stacks):
        saved = json.loads(self.output(with_stacks(*stacks), "--format", "json"))
        return [site["stack"].index(site["title"]) for site in saved["sites"]]

    def groups(self, content, key):
        return [group[key] for group in json.loads(self.output(content, "--format", "json", "--group-by", key))["groups"]]

    def test_it_is_the_users_innermost_frame(self):
        depths = self.title_depths(*([*stack, native("main", file="main.c")] for stack in STACKS.values()))
        self.assertEqual(dict(zip(STACKS, depths)), {name: 0 if "own function" in name else len(stack) - 1 for name, stack in STACKS.items()})

    def test_without_one_it_is_the_next_best(self):
        self.assertEqual(self.title_depths([native("gzwrite", "/lib/libz.so.1"), native(None), *START[2:]], [*INTERPRETER, python("main", STANDARD + "gzip.py"), *START],
                                           [native(None, STANDARD + "lib-dynload/_lzma.so"), *INTERPRETER, *START], [*INTERPRETER, *START]), [1, 3, 0, 0])

    def test_text_starts_there_and_folds_the_rest(self):
        text = self.output(with_stacks(SHOP))
        self.assertIn("compress  db  in Shop.send\n", text)
        self.assertIn("\n      via compress  gzip.py:590\n      Shop.send  shop.py:4\n      <module>  shop.py:9\n      ... 3 frames of the runtime\n", text)
        self.assertIn("--frames 0", text)
        self.assertIn("gzip.py:590\n      Shop.send  shop.py:4\n      ... 4 more frames\n", self.output(with_stacks(SHOP), "--frames", "1"))
        self.assertEqual(re.findall(r"(?m)^      (\S+)", self.output(with_stacks(SHOP), "--frames", "0")), [frame["function"] or "python3.11+0x10" for frame in SHOP])
        self.assertIn("in (anonymous namespace)::f\n", self.output(with_stacks(STACKS["C++"])))

    def test_a_streams_other_stacks_are_those_where_the_users_frames_differ(self):
        close = python("Shop.close", "/srv/app/shop.py")
        content = with_stacks(SHOP, SHOP[2:], [*SHOP[:4], close], [*SHOP[1:4], close], streamed=True, stream_group=1)
        self.assertEqual(re.findall(r"same streams, for (.*) of this", self.output(content)), ["2.00 s"])
        self.assertEqual(self.output(content, "--frames", "0").count("the same streams"), 3)

    def test_paths_are_as_long_as_it_takes_to_tell_them_apart(self):
        paths = {"/src/net/util.c": "net/util.c", "/src/disk/util.c": "disk/util.c", "/src/myutil.c": "myutil.c", "/one/io/file.c": "one/io/file.c",
                 "/two/io/file.c": "two/io/file.c", "/src/aio/file.c": "aio/file.c", "log.c": "log.c", "/src/log.c": "src/log.c", "/app/shop/__init__.py": "shop/__init__.py"}
        content = with_stacks(*([native("f", file=path, line=3)] for path in paths))
        self.assertEqual(re.findall(r"(?m)^      f  (.*):3", self.output(content)), [*paths.values()])
        self.assertEqual(self.groups(content, "file"), [*paths.values()])
        self.assertEqual(self.groups(content, "line"), [f"{path}:3" for path in paths.values()])
        self.assertEqual(self.output(content, "--file", "/io/").count("of the time"), 2)
        deep = with_stacks(*([native("f", file=f"/srv/{top}/{'folder/' * 12}util.c", line=3)] for top in ("old", "new")))
        self.assertEqual(re.findall(r"(?m)^      f  (.*)", self.output(deep)), ["old/.../util.c:3", "new/.../util.c:3"])

    def test_functions_of_one_name_in_two_scripts_stay_apart(self):
        content = with_stacks(*([*INTERPRETER, python("pack", f"/srv/{name}/util.py"), *SHOP[5:]] for name in "ab"))
        self.assertEqual(self.groups(content, "function"), ["pack (a/util.py)", "pack (b/util.py)"])
        self.assertEqual([line.split(";")[1:-1] for line in self.output(content, "--format", "folded").splitlines()],
                         [["__libc_start_main", "[runtime]", "<module>", f"pack ({name}/util.py)", "[runtime]"] for name in "ab"])
        self.assertIn("main;Py_RunMain;<module>", self.output(content, "--format", "folded", "--frames", "0"))

    def test_diff_matches_sites_across_deploys_and_runtimes(self):
        for name, line, way in ("old", 1, SHOP[:4]), ("new", 2, [native("compress", "/opt/lib/libpython3.13.so.1.0")]):
            main = python("<module>", f"/srv/{name}/shop.py", line)
            (self.folder / name).write_text(json.dumps(with_stacks(
                *([*way, python(function, f"/srv/{name}/{file}", line), main] for function, file in (("Shop.send", "a/util.py"), ("Shop.send", "b/util.py"), ("Shop.save", "b/util.py"))),
                [java("java.util.zip.Deflater.deflate"), java("shop.Shop.send", line), java(f"shop.Shop$$Lambda/0x{line}.run"), java("shop.Shop.main")])))
        rows = json.loads(self.comptrace("diff", "--format", "json", "old", "new").stdout)["sites"]
        self.assertEqual([(row["status"], row["site"]) for row in rows], [("both", name) for name in (
            *(f"db: Shop.{name} < <module> (shop.py)" for name in ("send (a/util.py)", "send (b/util.py)", "save (b/util.py)")), "db: shop.Shop.send < shop.Shop.main")])


ODD = "=odd;\"'\033[2J</script>"
SCRIPT = f"""import gzip, sys, zlib
data = open(sys.executable, "rb").read(20000)
def send_reply(): gzip.compress(data)
def odd(): zlib.compress(data[:999])
odd.__code__ = odd.__code__.replace(co_name={ODD!r}, **({{"co_qualname": {ODD!r}}} if sys.version_info >= (3, 11) else {{}}))
for _ in range(5): send_reply(), odd()
"""


class RealPython(FleetCase):
    def setUp(self):
        super().setUp()
        (self.folder / "shop.py").write_text(SCRIPT)
        self.profile(sys.executable, "shop.py", options=(*EVERY_CALL, "--live", "live"))

    def titles(self, profile):
        return {(frame["language"], frame["function"], frame["file"][-7:], frame["line"]) for frame in (profile["frames"][site["title"]] for site in profile["sites"])}

    def test_the_line_reaches_every_kind_of_profile(self):
        self.comptrace("record", "--", sys.executable, "shop.py")
        self.comptrace("merge", "-o", "merged", "live", "comptrace.json", "comptrace.rec")
        self.preloaded(sys.executable, "shop.py", output="own")
        for profile in self.load(), self.load("own"), self.load("merged"), self.report("live"), self.report("comptrace.rec"):
            self.assertEqual(self.titles(profile), {("python", "send_reply", "shop.py", 3), ("python", ODD, "shop.py", 4)})
        self.assertEqual(len(self.load("merged")["sites"]), len(self.load()["sites"]))
        self.assertRegex(self.comptrace("advise", "--budget", "0.05", "--top", "1", "comptrace.rec").stdout, r"via .*gzip.py:\d+\n +send_reply  shop.py:3\n")

    def test_and_every_report(self):
        self.assertIn("send_reply shop.py:3", self.comptrace("top", "--every", "0.01", "live").stdout)
        first = json.loads(self.comptrace("tail", "live").stdout.splitlines()[0])
        self.assertEqual((first["title"]["function"], first["title"]["line"], first["stack"][first["title"]["depth"]]), ("send_reply", 3, "send_reply"))
        folded = self.comptrace("report", "--format", "folded", "live").stdout
        self.assertIn(r""";<module>;=odd:"'\x1b[2J</script>;""", folded)
        for text in self.result.stderr, self.preloaded(sys.executable, "shop.py").stderr, self.comptrace("diff", "live", "live").stdout:
            self.assertIn("send_reply", text)
            self.assertIn(ODD.replace("\033", r"\x1b"), text)
            self.assertNotIn("_PyEval", text)

    @needs_duckdb
    def test_and_the_dataset(self):
        self.comptrace("export", "-o", "set", "live")
        rows = self.comptrace("query", "--format", "csv", "set", "SELECT DISTINCT s.function, s.line, s.file[-7:], language FROM activity s JOIN stacks USING (stack_id) "
                              "JOIN frames f ON list_contains(frame_ids, frame_id) AND f.function = s.function ORDER BY 2").stdout
        self.assertEqual(list(csv.reader(io.StringIO(rows)))[1:], [["send_reply", "3", "shop.py", "python"], ["'" + ODD.replace("\033", r"\x1b"), "4", "shop.py", "python"]])

        # As an earlier release would have written the same sites.
        before = self.sums()
        self.query("COPY (SELECT * EXCLUDE (file, line) REPLACE ('PyObject_Call' AS function) FROM stored_sites) TO 'set/metadata/sites/old.parquet'; SELECT 1")
        self.assertEqual(self.query("SELECT count(DISTINCT function) AS names FROM stored_sites"), [{"names": 3}])
        self.assertEqual(self.sums(), before)
        self.assertEqual(self.query("SELECT * FROM sites WHERE function = 'PyObject_Call'"), [])
