"""JavaScript functions in node's stacks."""

import os

from support import Case

NODE_FLAGS = "--perf-basic-prof-only-functions --interpreted-frames-native-stack"


class Node(Case):
    def test_the_summary_says_how_to_get_javascript_functions(self):
        (self.folder / "app.js").write_text("""console.log(`/tmp/perf-${process.pid}.map`);
            function packOrders() { return require("zlib").gzipSync("order").length; }
            for (let i = 0; i < 100; i++) packOrders();""")
        profile = self.profile("node", "app.js", env={"NODE_OPTIONS": ""})
        self.assertIn(NODE_FLAGS, " ".join(self.result.stderr.split()))
        self.assertLessEqual(len(profile["sites"]), 2)

        profile = self.profile("node", "app.js", env={"NODE_OPTIONS": NODE_FLAGS})
        self.addCleanup(os.unlink, self.result.stdout.strip())
        self.assertNotIn("--perf-basic-prof", self.result.stderr)
        self.assertTrue(profile["sites"])
        for site in profile["sites"]:
            frames = [profile["frames"][frame] for frame in site["stack"]]
            self.assertIn(("packOrders", str(self.folder / "app.js"), 2), [(frame.get("function"), frame.get("file"), frame.get("line")) for frame in frames])
