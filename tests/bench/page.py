"""The report page in Chromium, on large profiles."""

import contextlib
import json
import os
import random
import statistics
import sys
import time
from pathlib import Path

from measure import COMMAND, SCRATCH, row, seconds_and_megabytes, table

sys.path.append(str(Path(__file__).parents[1] / "tools"))

FUNCTIONS, LINES_IN_EACH, REPEATS = 20_000, 3, 5
SETTINGS = [("zstd", "compress", 3), ("zstd", "decompress", None), ("zlib", "compress", 6), ("lz4", "compress", 1), ("brotli", "compress", 11)]
UNTIL_PAINTED = "requestAnimationFrame(() => setTimeout(arguments[arguments.length - 1]))"


def make_stacks(rng, count):
    """Of 10 to 64 frames, from the outermost. Each leaves an earlier one at a random depth, and ends in one of 300 callers."""
    stacks = [[rng.randrange(FUNCTIONS * LINES_IN_EACH) for _ in range(64)]]
    while len(stacks) < count:
        depth = rng.randint(10, 64)
        shared = rng.choice(stacks)[:rng.randint(2, depth - 3)]
        stacks.append(shared + [rng.randrange(FUNCTIONS * LINES_IN_EACH) for _ in range(depth - 2 - len(shared))] + [rng.randrange(300), rng.randrange(12)])
    return stacks


def make_site(rng, stack):
    codec, direction, level = rng.choice(SETTINGS)
    cpu_ns, bucket = int(rng.lognormvariate(14, 2)) + 1, rng.randint(8, 18)
    calls = round(cpu_ns / 2**bucket / 3 + 1, 6)
    size = int(calls * 2**bucket)
    sums = {"calls": calls, "uncompressed_bytes": size, "compressed_bytes": int(size / rng.uniform(1, 6)), "time_ns": int(cpu_ns * 1.1), "cpu_ns": cpu_ns}
    wasted = {"waste": {"incompressible": {"count": calls, "uncompressed_bytes": size, "time_ns": cpu_ns, "stderr_ns": cpu_ns // 20}}}
    return {"codec": codec, "direction": direction, "level": level, "program": f"service{rng.randrange(4)}", "stack": stack[::-1],
            "labels": {"thread": f"pool{rng.randrange(6)}-*", "tenant": f"t{rng.randrange(1000)}"}, "samples": rng.randint(1, 400), **sums,
            "stderr": {name: round(value * 0.05, 3) for name, value in sums.items()},
            "sampling_stderr": {name: round(value * 0.04, 3) for name, value in sums.items()},
            "ratio_uncompressed_bytes": size, "ratio_compressed_bytes": sums["compressed_bytes"], "judged_time_ns": cpu_ns,
            "ended_frames": calls, "ended_frames_log_size": round(calls * bucket * 0.7, 6), "call_sizes": [0] * (bucket - 1) + [round(calls / 3, 6)] * 3,
            **(wasted if stack[-2] < 20 and direction == "compress" else {})}


def make_profile(count):
    rng = random.Random(1)
    sites = [make_site(rng, stack) for stack in make_stacks(rng, count)]
    frames = [{"module": 0, "offset": 64 * number, "file": f"/src/part{function % 40}/file{function // 10}.cc", "line": 10 + number % 900,
               "function": f"shop::Part{function // 10}<std::vector<char> >::Step{function}(shop::Request const&, unsigned long)"}
              for number in range(FUNCTIONS * LINES_IN_EACH) for function in [number // LINES_IN_EACH]]
    return {"comptrace": 2, "meta": {"host": "web7", "command": "shop", "duration_ns": 3600 * 10**9, "cpu_ns": 4 * sum(site["cpu_ns"] for site in sites), "options": {}},
            "totals": [{"codec": codec, "direction": direction, "errors": 0, **{name: int(sum(site[name] for site in sites if (site["codec"], site["direction"]) == (codec, direction)))
                                                                                for name in ("calls", "uncompressed_bytes", "compressed_bytes")}} for codec, direction, _ in SETTINGS],
            "dropped": {"samples": 0}, "modules": [{"path": "/opt/shop"}], "frames": frames, "sites": sites}


def seconds_until_painted(browser, action):
    start = time.perf_counter()
    action()
    browser.ask("/execute/async", script=UNTIL_PAINTED, args=[])
    return time.perf_counter() - start


def measure_page(browser, path):
    """The seconds to open it in a fresh tab, and then for each change of the view."""
    browser.ask("/url", url="about:blank")
    seconds = [seconds_until_painted(browser, lambda: browser.open(path))]
    zoom = lambda: browser.run("document.querySelectorAll('.frame')[1].click()")
    go = lambda fragment: lambda: browser.ask("/execute/async", script="addEventListener('hashchange', () => arguments[1](), { once: true }); location.hash = arguments[0]", args=[fragment])
    seconds += [seconds_until_painted(browser, action) for action in (zoom, go("search=step12"), go("codec=zstd"), go("measure=calls"))]
    assert browser.texts(".site") and browser.texts(".frame") and not browser.console()
    return seconds


def page():
    from browser import Browser
    table("Sites", "Saved profile", "Page", "Made in", "Opens in", "Zoom", "Search", "Filter", "Measure", "Load")
    with contextlib.ExitStack() as cleanups:
        browser = Browser(cleanups.callback)
        for count in 20_000, 100_000:
            saved, html = SCRATCH / f"{count}.json", SCRATCH / f"{count}.html"
            saved.write_text(json.dumps(make_profile(count)))
            made_in, _ = seconds_and_megabytes(COMMAND, "report", "--format", "html", "-o", html, saved)
            medians = map(statistics.median, zip(*(measure_page(browser, html) for _ in range(REPEATS))))
            row(f"{count:,}", *(f"{path.stat().st_size / 1e6:.0f} MB" for path in (saved, html)),
                *(f"{seconds:.1f} s" for seconds in (made_in, *medians)), f"{os.getloadavg()[0]:.1f}")
