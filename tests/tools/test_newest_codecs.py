"""The wrappers and the coders, with conda-forge's current release of each codec."""

import json
import unittest

from codec_checks import CODECS, CodecChecks
from support import BUILD, LIBRARY, Case

NEWEST = BUILD / "newest-codecs"
SCENARIOS = BUILD / "tests/codec"
HIDDEN = {"INNER_CALLS_ARE_HIDDEN": "1"}

needs_newest = unittest.skipUnless(NEWEST.exists(), "needs conda or micromamba")


@needs_newest
class NewestReleases(CodecChecks, Case):
    codecs = list(CODECS)
    prefix = NEWEST
    programs = SCENARIOS / "newest"


@needs_newest
class NewestScenarios(Case):
    def test_each_codec_by_each_door(self):
        for codec in CODECS:
            bare = self.call(SCENARIOS / "newest" / codec).stdout
            # Whether a shared codec's calls to itself can be wrapped by name depends on how it was linked.
            for way, env in (("newest", {"LD_PRELOAD": str(BUILD / "libcomptrace-patch.so")}),
                             ("newest", {"LD_PRELOAD": str(LIBRARY), **HIDDEN}), ("newest-wrapped", HIDDEN)):
                with self.subTest(codec, way=way, env=env):
                    self.call(SCENARIOS / way / codec, input=bare, env={"BRIEFLY": "1", **env})

    def test_the_coders_that_debian_has_no_library_for(self):
        for name in "libz-ng.so.2", "libminiz.so.3":
            (self.folder / name).symlink_to(NEWEST / "lib" / name)

        def frames(*words):
            return json.loads(self.comptrace("replay", "--format", "json", "--speed", "0", *words, "a.rec", env={"LD_LIBRARY_PATH": str(self.folder)}).stdout)["frames"]
        for codec, other in ("zlib-ng", "miniz:1"), ("miniz", "zlib-ng:1"):
            with self.subTest(codec):
                self.comptrace("record", "--lossless", "-o", "a.rec", "--", SCENARIOS / "newest" / codec, "only-run")
                same, changed = frames(), frames("--with", other)
                self.assertGreater(same["same_size"], sum(same.values()) / 3)
                self.assertGreater(changed["changed"], same["same_size"])
                self.assertNotIn("round_trip_failed", {*same, *changed})

    def test_replay_with_the_dictionaries_that_debian_has_no_functions_for(self):
        for name in "libbrotlienc.so.1", "libbrotlidec.so.1", "libbrotlicommon.so.1":
            (self.folder / name).symlink_to(NEWEST / "lib" / name)
        self.comptrace("record", "--lossless", "-o", "a.rec", "--", SCENARIOS / "newest" / "brotli", "only-run")
        result = self.comptrace("replay", "--format", "json", "--speed", "0", "a.rec", env={"LD_LIBRARY_PATH": str(self.folder)})
        self.assertEqual(set(json.loads(result.stdout)["frames"]), {"same_size", "failed"})
