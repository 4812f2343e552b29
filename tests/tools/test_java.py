"""Java's frames, on the JDK that has `javac`, or on each of JAVA_HOMES."""

import gzip
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
import unittest
import zipfile
from pathlib import Path

from support import BUILD, CC, EVERY_CALL, FIGURES, PATCH_LIBRARY, ROOT, Case

SOURCES = ROOT / "tests/tools/java"
HOMES = [Path(home) for home in os.environ.get("JAVA_HOMES", "").split()] or [
    Path(javac).resolve().parents[1] for javac in [shutil.which("javac")] if javac]
JNI_LIBRARIES = "zstd-jni", "snappy-java", "lz4-java"
NOTE = "JVM that comptrace cannot ask"
# Pressure.java's threads make this many calls.
CALLS = 2000


def compressing(profile):
    return [site for site in profile["sites"] if site["direction"] == "compress"]


def frames(profile, site):
    return [profile["frames"][index] for index in site["stack"]]


def java_frames(profile, site):
    return [(frame["function"], frame.get("file"), frame.get("line", 0))
            for frame in frames(profile, site) if frame.get("language") == "java"]


def java_functions(profile, site):
    return [function for function, _, _ in java_frames(profile, site)]


def stacks_of_size(profile, size):
    """The Java functions of the sites whose calls have that size."""
    return {tuple(java_functions(profile, site)) for site in compressing(profile)
            if site["uncompressed_bytes"] == size * site["calls"]}


def notes(profile):
    return [note for note in profile["meta"].get("notes", []) if NOTE in note]


class JavaCase(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.classes = Path(folder.name)
        compiler = [cls.home / "bin/javac", "-J-XX:TieredStopAtLevel=1"]
        cls.release = int(re.search(r"\d+", subprocess.check_output([*compiler, "-version"], text=True))[0])
        subprocess.check_call([*compiler, "-encoding", "UTF-8", "-d", cls.classes, *SOURCES.glob("shop/*.java")])

    def javac(self, *words):
        self.call(self.home / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-cp", self.classes, *words)

    def java(self, *words, home=None, path=()):
        """The JVM's own warnings about a busy heap would differ from run to run."""
        return ((home or self.home) / "bin/java", "-Xlog:disable", "-cp", ":".join(map(str, (self.classes, ".", *path))), *words)

    def run_java(self, *words, options=(), status=0, **arguments):
        return self.profile(*self.java(*words, **arguments), options=(*EVERY_CALL, *options), status=status)

    def same_as_alone(self, *words, **arguments):
        profile = self.run_java(*words, **arguments)
        self.assertEqual(self.result.stdout, self.call(*self.java(*words, **arguments)).stdout)
        return profile

    def calls_under(self, profile, function):
        return sum(site["calls"] for site in compressing(profile) if function in java_functions(profile, site))

    def assert_native_with_a_note(self, profile):
        self.assertEqual([frame for frame in profile["frames"] if "language" in frame], [])
        self.assertEqual(len(notes(profile)), 1)
        self.assert_sites_equal_totals(profile)


class Frames:
    def test_stacks_are_what_java_says_they_are(self):
        expected = {}
        profile = self.run_java("shop.Traces")
        for size, function, file, line in map(str.split, self.result.stdout.splitlines()):
            function = re.sub(r"(?<=\$Proxy)\d+|(?<=^jdk\.proxy)\d+", "", function)
            path = None if file == "null" else "/".join([*function.split(".")[:-2], file])
            expected.setdefault(int(size), []).append((function, path, int(line)))
        self.assertEqual(len(expected), 9)

        # One site for each, though code was compiled and inlined on the way.
        sites = compressing(profile)
        self.assertEqual(sorted(site["uncompressed_bytes"] / site["calls"] for site in sites), sorted(expected))
        for site in sites:
            stack = java_frames(profile, site)
            outside = [function for function, _, _ in stack].index("shop.Packer.pack") + 1
            self.assertEqual(stack[outside:], expected[site["uncompressed_bytes"] // site["calls"]])
            self.assertEqual(stack[0], ("java.util.zip.Deflater.deflateBytesBytes", "java/util/zip/Deflater.java", 0))
            self.assertIn("libzip.so", profile["modules"][frames(profile, site)[0]["module"]]["path"])
            self.assertFalse(site.get("stack_cut"))
        self.assertEqual(notes(profile), [])
        self.assert_sites_equal_totals(profile)

    def test_a_deep_stack_is_cut(self):
        profile = self.run_java("shop.Traces", options=("--depth", "20"))
        deep, = (site for site in compressing(profile) if site.get("stack_cut"))
        self.assertEqual((deep["uncompressed_bytes"], len(deep["stack"])), (104, 20))
        self.assertEqual(java_functions(profile, deep)[-1], "shop.Traces.descend")

    def test_a_preloaded_library_reads_them_only_if_asked(self):
        for languages, calls in ({}, 0), ({"COMPTRACE_LANGUAGES": "java"}, 1):
            self.call(*self.java("shop.Hashes"), env={"LD_PRELOAD": str(PATCH_LIBRARY), "COMPTRACE_OUTPUT": "comptrace.json", **languages})
            self.assertEqual(self.calls_under(self.load(), "shop.Hashes.main"), calls)

    def test_identity_hashes_stay_as_they_were(self):
        """Their seeds depend on what other threads have drawn, so here they are counted instead."""
        profile = self.same_as_alone("-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=3", "shop.Hashes")
        self.assertEqual(self.calls_under(profile, "shop.Hashes.lambda$main$0"), 1)

    def compile_plugin(self, folder, line):
        (self.folder / "Plugin000.java").write_text("\n" * (line - 1) + "public class Plugin000 implements java.util.function.IntConsumer"
                                                    " { public void accept(int size) { new shop.Packer().pack(size); } }")
        self.javac("-d", folder, "Plugin000.java")

    def plugin_frames(self, profile):
        return {site["uncompressed_bytes"]: frame for site in compressing(profile)
                for frame in java_frames(profile, site) if frame[0].startswith("Plugin")}

    def test_classes_are_unloaded_and_their_names_go_to_no_other(self):
        self.compile_plugin("first", 3)
        profile = self.run_java("shop.Reloads")
        self.assertEqual(self.result.stdout, "30\n")
        self.assertEqual(self.plugin_frames(profile), {size: (f"Plugin{size}.accept", f"Plugin{size}.java", 3) for size in range(100, 130)})

    def test_a_redefined_method_has_its_new_lines(self):
        self.compile_plugin("first", 3)
        self.compile_plugin("second", 7)
        with zipfile.ZipFile(self.folder / "agent.jar", "w", zipfile.ZIP_DEFLATED) as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: shop.Reloads\nCan-Redefine-Classes: true\n")
        profile = self.run_java("-javaagent:agent.jar", "shop.Reloads")
        self.assertEqual({size: line for size, (_, _, line) in self.plugin_frames(profile).items()}, {100: 3, 200: 7})

    def check_libraries(self, jars, *flags):
        self.javac("-cp", ":".join(map(str, (self.classes, *jars))), "-d", ".", SOURCES / "Libraries.java")
        debians = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
        profile = self.run_java(f"-Djava.library.path={debians}/jni:{debians}", *flags, "Libraries", path=jars)
        for codec in "zstd", "snappy", "lz4":
            for direction in "compress", "decompress":
                with self.subTest(codec=codec, direction=direction):
                    self.assertEqual(sum(site["uncompressed_bytes"] for site in profile["sites"]
                                         if (site["codec"], site["direction"]) == (codec, direction)
                                         and java_functions(profile, site)[-2:] == [f"Libraries.{codec}", "Libraries.main"]), 20 << 16)

    def test_debians_jni_libraries(self):
        self.check_libraries([f"/usr/share/java/{name}.jar" for name in JNI_LIBRARIES])

    def test_a_snappy_java_that_hides_its_snappy(self):
        self.javac("-cp", "/usr/share/java/snappy-java.jar", "-d", ".", SOURCES / "Snappies.java")
        for name, flags in ("hidden", ("-s", "-Wl,--exclude-libs,ALL", "-l:libsnappy.a")), ("named", ("-Wl,-Bsymbolic", "-l:libsnappy.a")), ("shared", ("-lsnappy",)):
            (self.folder / name).mkdir()
            self.call(*CC, "-O2", f"-I{self.home}/include", f"-I{self.home}/include/linux", "-shared", "-fPIC", "-o", f"{name}/libsnappyjava.so",
                      SOURCES / "snappy_java.c", *flags, "-lstdc++")
            self.check_snappies("/usr/share/java/snappy-java.jar", self.folder / name)

    def check_snappies(self, jar, folder):
        profile = self.run_java(f"-Djava.library.path={folder}", f"-Dorg.xerial.snappy.lib.path={folder}", "Snappies", path=[jar])
        packed = int(self.result.stdout)
        self.assertEqual({row["direction"]: [row[figure] for figure in FIGURES] for row in profile["totals"] if row["codec"] == "snappy"},
                         {"compress": [4, 0, 3000, 3 * packed + 1], "decompress": [5, 1, 3000, 4 * packed]})
        self.assertEqual({java_functions(profile, site)[-1] for site in profile["sites"] if site["codec"] == "snappy"}, {"Snappies.main"})

    @unittest.skipUnless((BUILD / "releases/pyspark.done").exists(), "needs make test-java")
    def test_upstreams_jni_libraries(self):
        jars = [next((BUILD / "releases/pyspark").rglob(f"{name}-*.jar")) for name in JNI_LIBRARIES]
        # snappy-java would choose its musl build wherever musl is installed.
        with zipfile.ZipFile(jars[1]) as jar:
            snappy = Path(jar.extract(f"org/xerial/snappy/native/Linux/{os.uname().machine}/libsnappyjava.so", self.folder))
        self.check_libraries(jars, f"-Dorg.xerial.snappy.lib.path={snappy.parent}")
        self.javac("-cp", jars[1], "-d", ".", SOURCES / "Snappies.java")
        self.check_snappies(jars[1], snappy.parent)


class NativeCallers:
    def build(self, source, *flags):
        self.call(*CC, "-O2", "-g", "-D_GNU_SOURCE", f"-I{self.home}/include", f"-I{self.home}/include/linux", "-shared", "-fPIC",
                  "-Wl,-z,now", "-o", "natives.so", source, *flags)

    def call_native(self, method, *words, flags=(), prints="1\n"):
        self.build(SOURCES / "natives.c", *flags, "-lz")
        profile = self.run_java(*words, "shop.Natives", self.folder / "natives.so", method)
        self.assertEqual(self.result.stdout, prints)
        self.assert_sites_equal_totals(profile)
        return profile

    def assert_only_native(self, method):
        profile = self.call_native(method)
        self.assertEqual(stacks_of_size(profile, 100), {("shop.Natives.plainly", "shop.Natives.main")})
        self.assertEqual(stacks_of_size(profile, 200), {()})
        return profile

    def test_a_forked_child_does_not_ask(self):
        self.assert_only_native("inForkedChild")

    def test_a_signal_handler_does_not_ask(self):
        self.assert_only_native("inSignalHandler")

    def test_a_nearly_full_stack_is_not_used(self):
        self.assert_only_native("withLittleStack")

    def test_a_native_thread_has_java_frames_only_under_java(self):
        profile = self.assert_only_native("onAttachedThread")
        self.assertEqual(stacks_of_size(profile, 300), {("shop.Natives.plainly", "shop.Natives.calledBack")})

    def test_a_pending_exception_is_still_thrown(self):
        self.assertEqual(self.calls_under(self.call_native("withPendingException"), "shop.Natives.withPendingException"), 1)

    def test_a_long_native_method_gathers_no_references(self):
        self.assertEqual(self.calls_under(self.call_native("manyTimes", "-Xint"), "shop.Natives.manyTimes"), 50000)

    def test_a_critical_native_does_not_ask(self):
        if self.release > 17:
            self.skipTest("there are none after Java 17")
        profile = self.call_native("critically", "-XX:+CriticalJNINatives", "-Xbatch", flags=["-DWITH_CRITICAL_NATIVE"], prints="3\n")
        self.assertEqual(stacks_of_size(profile, 201), {()})
        self.assertEqual(len(notes(profile)), self.release < 16)

    def test_a_downcall_asks_unless_it_is_critical(self):
        if self.release < 22:
            self.skipTest("downcalls came with Java 22")
        self.javac("-d", ".", SOURCES / "Downcalls.java")
        profile = self.run_java("--enable-native-access=ALL-UNNAMED", "Downcalls")
        self.assertEqual(stacks_of_size(profile, 100), {("Downcalls.pack", "Downcalls.main")})
        self.assertEqual(stacks_of_size(profile, 200), {()})

    def test_checked_jni_prints_no_warning(self):
        self.assert_native_with_a_note(self.same_as_alone("-Xcheck:jni", "shop.Traces"))

    def test_a_jvm_of_another_make_is_not_called(self):
        self.build(SOURCES / "other_jvm.c", "-DLIBRARY")
        self.call(*CC, "-O1", "-D_GNU_SOURCE", "-fno-stack-protector", "-o", "host", SOURCES / "other_jvm.c", "-Wl,--no-as-needed",
                  "./natives.so", "-lz")
        self.assert_native_with_a_note(self.profile("./host"))


class BusyJvm:
    def collectors(self):
        for name in "Serial", "Parallel", "G1", "Z", "Shenandoah", "ConcMarkSweep":
            flags = "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{name}GC", "-Xmx48m"
            if subprocess.run(self.java(*flags, "-version"), capture_output=True, check=False).returncode == 0:
                yield name, flags
            else:
                self.assertNotIn(name, ("Serial", "Parallel", "G1"))

    def check_work(self, profile, calls, is_refused=False):
        self.assertEqual(int(self.result.stdout), sum(site["compressed_bytes"] for site in compressing(profile)))
        if is_refused:
            self.assert_native_with_a_note(profile)
        else:
            self.assertEqual(self.calls_under(profile, "shop.Pressure.work"), calls)
            self.assert_sites_equal_totals(profile)

    def may_deadlock(self, collector):
        return self.release in (19, 20, 24) and collector != "Shenandoah" and (self.release, collector) != (24, "G1")

    def test_each_collector_with_a_full_heap(self):
        for name, flags in self.collectors():
            if (self.release, name) == (23, "Shenandoah"):
                continue  # it hangs on a full heap by itself
            with self.subTest(name):
                profile = self.run_java(*flags, "-XX:-UseGCOverheadLimit", "shop.Pressure", "full-heap")
                self.check_work(profile, CALLS + 2, self.release == 24 and self.may_deadlock(name))

    def test_virtual_threads_that_wait_for_each_collector(self):
        if self.release < 19:
            self.skipTest("they came with Java 19")
        for name, flags in self.collectors():
            with self.subTest(name):
                profile = self.run_java(*flags, "--enable-preview", "-Djdk.virtualThreadScheduler.parallelism=4", "shop.Pressure", "virtual-threads")
                self.check_work(profile, CALLS, self.may_deadlock(name))
                if not self.may_deadlock(name):
                    self.assertEqual(self.calls_under(profile, "java.lang.VirtualThread.run"), CALLS // 2)

    def test_exit_while_threads_compress(self):
        for _ in range(3):
            profile = self.run_java("shop.Pressure", "exit", status=3)
            self.assertEqual(self.result.stdout, "ready\n")
            self.assertGreaterEqual(self.calls_under(profile, "shop.Pressure.main"), 4)


class JvmsOwnCalls:
    def own_sites(self, profile, direction):
        """Those where the JVM is nearer to the codec than any generated code."""
        def is_own(site):
            for frame in frames(profile, site):
                if frame.get("module") is None:
                    return False
                if profile["modules"][frame["module"]]["path"].endswith("libjvm.so"):
                    return True
            return False
        return [site for site in profile["sites"] if site["direction"] == direction and is_own(site)]

    def test_a_compressed_image_under_constant_collections(self):
        if not (self.home / "jmods").exists() and "image enabled" not in self.call(self.home / "bin/jlink", "--help").stdout:
            self.skipTest("this JDK has nothing to link from")
        self.call(self.home / "bin/jlink", "-J-XX:TieredStopAtLevel=1", "--add-modules", "java.base", "--compress=2", "--output", "image")
        profile = self.run_java("-Xshare:off", "shop.Pressure", "collections", home=self.folder / "image")
        self.assertEqual(self.calls_under(profile, "shop.Pressure.work"), CALLS)
        self.assertEqual(int(self.result.stdout), sum(site["compressed_bytes"] for site in compressing(profile)))
        own = self.own_sites(profile, "decompress")
        self.assertGreater(sum(site["calls"] for site in own), 400)
        self.assertEqual([frame for site in own for frame in java_frames(profile, site)], [])

    def test_a_compressed_heap_dump(self):
        if self.release < 15:
            self.skipTest("they came with Java 15")
        host = self.start(*self.java("shop.Pressure", "until-told"), env={
            "LD_PRELOAD": str(PATCH_LIBRARY), "COMPTRACE_LIVE": "host.live", "COMPTRACE_LANGUAGES": "java",
            "COMPTRACE_MODE": "calls", "COMPTRACE_PERIOD": "1"})
        self.assertEqual(host.stdout.readline(), "ready\n")
        self.call(self.home / "bin/jcmd", str(host.pid), "GC.heap_dump", "-gz=1", self.folder / "heap.gz")
        out, err = host.communicate("\n", timeout=200)
        # The JVM says this whenever a dump meets a thread inside zlib.
        self.assertEqual((out, re.sub(r".*GC locker is held.*\n", "", err), host.returncode), ("", "", 0))
        self.assertTrue(gzip.decompress((self.folder / "heap.gz").read_bytes()).startswith(b"JAVA PROFILE"))
        profile = self.report("host.live")
        self.assertGreater(self.calls_under(profile, "java.lang.Thread.run"), 0)
        own = self.own_sites(profile, "compress")
        self.assertTrue(own)
        self.assertEqual([frame for site in own for frame in java_frames(profile, site)], [])


globals().update({name: type(name, (tests, JavaCase), {"home": home})
                  for home in HOMES for tests in (BusyJvm, JvmsOwnCalls, Frames, NativeCallers)
                  for name in [f"{tests.__name__}_" + re.sub(r"\W", "_", home.parents[1].name if home.name == "jvm" else home.name)]})
