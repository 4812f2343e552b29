"""What the library adds to a host."""

import functools
import math
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import (BARE, BENCH, BUILD, COMMAND, HOST, IN_PLUGIN, LIBRARY, PATCH_LIBRARY, SCRATCH, call, effort, estimate, is_wanted, middle_mean, paired,
                     preloaded, row, rows, seconds_and_megabytes, settled, table)

NEVER_SAMPLED = {"period": 10**12, "seed": 1}


def steps(*command, env):
    """Valgrind has no rseq, so the instructions are counted by single-stepping."""
    words = [f"{name}={value}" for name, value in env.items() if BARE.get(name) != value]
    return int(call(BUILD / "tests/programs/stepper", "count", "env", *words, *command).split()[0])


def instructions_a_call(host, work, env):
    """What is added does not depend on the size, and zstd takes many steps."""
    return steps(*host, "marked", work, 16 if work == "zstd" else 200, 64, env=env)


def instructions():
    """Fails if a count is over its limit."""
    doors = {"Exported names": (LIBRARY, (HOST,), (HOST,)), "From a plugin": (LIBRARY, IN_PLUGIN, IN_PLUGIN),
             "Patched entries": (PATCH_LIBRARY, (HOST,), (HOST,)), "Patched, in a plugin": (PATCH_LIBRARY, IN_PLUGIN, IN_PLUGIN),
             "`ld --wrap`": ("", (BENCH / "host.archive",), (HOST,))}
    cases = (("Off", "lz4-decompress", {"enabled": 0}, (6, 12, 12, 12, 6)), ("`count` mode", "lz4-decompress", {"mode": "count"}, (55,) * 5),
             ("Default mode, not sampled", "lz4-decompress", NEVER_SAMPLED, (55,) * 5),
             ("Off", "zstd", {"enabled": 0}, (25, 70, 35, 60, 25)), ("Off", "zstd-decompress", {"enabled": 0}, (25, 55, 35, 50, 25)),
             ("Not sampled", "zstd", NEVER_SAMPLED, (195, 220, 200, 210, 110)), ("Not sampled", "lz4", NEVER_SAMPLED, (180, 195, 185, 185, 70)))
    table("Instructions added to a small call", *doors)
    faults, bare = [], functools.cache(lambda host, work: instructions_a_call(host, work, BARE))
    for name, work, options, limits in cases:
        added = [instructions_a_call(host, work, {**preloaded(**options), "LD_PRELOAD": str(library)}) - bare(without, work)
                 for library, host, without in doors.values()]
        row(f"{name}: {work.replace('-', ' ')}", *(f"{count:+}" for count in added))
        faults += [f"{name}, {work}: {count} instructions are added, and 1 to {limit} are allowed."
                   for count, limit in zip(added, limits) if not 0 < count <= limit]
    if faults:
        raise SystemExit("\n".join(faults))


def calls():
    """A patched entry cannot be passed by, so there the baseline is the library switched off."""
    small, default = ("lz4-decompress", 200), settled("lz4-decompress", 200)
    table("Case", "Bare call", "Added", "Share")
    for name, how, (work, size), env, more in (
            ("Off: 200-byte lz4 decompress", "off", small, preloaded(), {}),
            ("Default: the same", "on", small, default, {}),
            ("The same, on 64 threads", "threads", small, default, {"rounds": 2}),
            ("The same, from a plugin", "on", small, default, {"host": IN_PLUGIN}),
            ("The same, by patched entries, over off", "on", small, {**default, "LD_PRELOAD": str(PATCH_LIBRARY)}, {}),
            ("The same, without `rseq`", "on", small, {**default, "GLIBC_TUNABLES": "glibc.pthread.rseq=0"}, {}),
            ("200-byte zstd compress", "on", ("zstd", 200), None, {}),
            ("`deflate`, 200 bytes a call", "on", ("deflate_stream", 200), None, {}),
            ("`ZSTD_compressStream2`, the same", "on", ("zstd_stream", 200), None, {}),
            *((f"The mix, {codec}", "on", (codec, 0), None, {}) for codec in ("zstd", "lz4", "snappy"))):
        if is_wanted(name):
            base, added, share = paired(how, work, size, env=env or settled(work, size), **{**effort(work, size), **more})
            row(name, f"{base:,.0f} ns", added.show(" ns"), share.show("%", 2))


def samples():
    floor = paired("unwind", "lz4", 200, 1, env=BARE, rounds=20)[1]
    table("One sample, 21 frames", "Time", "Of `unw_backtrace`")
    row("`unw_backtrace` alone", floor.show(" ns", 0, ""), "")
    small = "lz4-decompress", 200
    for name, arguments, host in (("A stack seen before", (*small, 1), (HOST,)), ("The same, looking at the input", ("lz4", 1000, 1), (HOST,)),
                                  ("1,000 stacks in turn", (*small, 1000), (HOST,)),
                                  ("One frame needs a DWARF expression", (*small, 1, "realigned"), (HOST,)),
                                  ("The frames are in a plugin", (*small, 1), IN_PLUGIN),
                                  ("The same, with no build ID", (*small, 1), (IN_PLUGIN[0], BENCH / "host-no-id.so"))):
        cost = paired("on", *arguments, env=preloaded(mode="calls", period=1), rounds=20, host=host)[1]
        row(name, cost.show(" ns", 0, ""), f"{cost.value / floor.value:.1f}×")


def python():
    """Needs `make setup-releases`."""
    ways = "directly", "through C"
    table("Added to a sample by 30 Python frames", *(f"Called {way}" for way in ways))
    for version in "3.9", "3.11", "3.13", "3.14t", "3.15":
        command = BUILD / f"releases/python-{version}/bin/python", Path(__file__).with_name("python_host.py")
        runs = ([call(*command, way, env=preloaded(mode="calls", period=1)).splitlines() for _ in range(6)] for way in ways)
        added = ([middle_mean([float(both) - float(native) for native, both in map(str.split, run)]) for run in way] for way in runs)
        row(version, *(estimate(each).show(" ns", 0, "") for each in added))


def plugins():
    """Each plugin is called once between the marks. A second copy of lz4 comes with a plugin that is never called."""
    (SCRATCH / "plugin.c").write_text('#include <lz4.h>\nint work(void) { char out[9]; return LZ4_decompress_safe("\\x10" "a", out, 2, 9) + 1; }')
    (SCRATCH / "main.c").write_text("""#include <dlfcn.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>
        int main(int argc, char **argv) { static int (*work[800])(void); char name[32]; int count = atoi(argv[1]);
            for (int i = 0; i < count; i++) sprintf(name, "./%d.so", i), work[i] = dlsym(dlopen(name, RTLD_NOW), "work");
            if (argc > 2) dlopen(argv[2], RTLD_NOW);
            for (int round = 0; round < 3; round++, raise(round > 1 ? SIGUSR1 : 0)) for (int i = 0; i < 800; i++) work[i % count](); }""")
    call("cc", "-O2", "-shared", "-fPIC", "plugin.c", "-llz4", "-o", "plugin.so")
    call("cc", "-O2", "main.c", "-o", "main")
    shutil.copy(call("cc", "-print-file-name=liblz4.so").strip(), SCRATCH / "second.so")
    for number in range(800):
        shutil.copy(SCRATCH / "plugin.so", SCRATCH / f"{number}.so")
    table("Instructions added to a call from a plugin", "1 plugin", "800 plugins", "Two copies of lz4")
    bare = steps("./main", 1, env=BARE)
    for door, library in ("Exported names", LIBRARY), ("Patched entries", PATCH_LIBRARY):
        for state, options in ("off", {"enabled": 0}), ("on", NEVER_SAMPLED):
            env = {**preloaded(**options), "LD_PRELOAD": str(library)}
            row(f"{door}, {state}", *(f"{(steps('./main', *words, env=env) - bare) / 800:+.0f}" for words in ((1,), (800,), (1, "./second.so"))))


def start_up():
    environments = (BARE, {**BARE, "LD_PRELOAD": str(BENCH / "libempty.so")}, preloaded(enabled=0), {**BARE, "LD_PRELOAD": str(LIBRARY)})
    blocks = [[[1000 * seconds_and_megabytes("/bin/true", env=env)[0] for env in environments] for _ in range(100)] for _ in range(10)]
    table("Starting `true`", "Added")
    for name, which, baseline in ("On, over no library", 3, 0), ("Off, over an empty library", 2, 1):
        added = estimate([middle_mean([times[which] - times[baseline] for times in block]) for block in blocks])
        row(name, added.show(" ms", 2))


def patching():
    """What finding and patching adds to a start, over the same library without it."""
    environments = [{**preloaded(patch=patch), "LD_PRELOAD": str(PATCH_LIBRARY)} for patch in (0, 1)]
    table("Starting", "Copies", "Without patching", "Added by patching")
    for command, runs in (("true",), 50), (("bsdtar", "--version"), 30), (("node", "-e", ""), 6):
        program = shutil.which(command[0])
        if not program:
            continue
        blocks = [[[1000 * seconds_and_megabytes(program, *command[1:], env=env)[0] for env in environments] for _ in range(runs)] for _ in range(10)]
        added = estimate([middle_mean([patched - plain for plain, patched in block]) for block in blocks])
        copies = subprocess.run([COMMAND, "doctor", program], text=True, capture_output=True).stdout.count("patched entries")
        row(f"`{command[0]}`", copies, f"{statistics.median(plain for block in blocks for plain, _ in block):.1f} ms", added.show(" ms", 2))


def memory():
    def resident(env):
        return sum(rows("memory", "zstd", 200, 100000, 100, env=env)[0]) * 1024 / 1e6
    table("100 sites, 100,000 samples", "Resident, anonymous and shared")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for name, options in ("Private", {}), ("With a live file", {"live": f"{folder}/a.live"}):
            added = resident(preloaded(mode="calls", period=1, **options)) - resident(BARE)
            row(name, f"{added:.2f} MB")


def plot():
    """Writes overhead.svg: the default mode's share against the size of a call."""
    sizes = [64 << 2 * step for step in range(8)]
    works = {"lz4-decompress": "#c2410c", "lz4": "#a16207", "zstd-decompress": "#0f766e", "zstd": "#1d4ed8"}
    lowest = 0.01

    def place(size, percent):
        return 70 + 40 * math.log2(size / 64), 330 - 75 * math.log10(max(percent, lowest) / lowest)

    def text(x, y, words, more='text-anchor="middle"'):
        return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 390" font-family="sans-serif" font-size="13">',
             '<rect width="680" height="390" fill="white"/>', text(350, 18, "Time added by the default mode, with 95% intervals"),
             text(350, 378, "uncompressed bytes a call; a hollow mark cannot be told from zero")]
    for percent in 0.01, 0.1, 1, 10, 100:
        y = place(64, percent)[1]
        parts += [f'<path d="M60 {y:.0f}H640" stroke="#ddd"/>', text(54, y + 4, f"{'≤ ' * (percent == lowest)}{percent}%", 'text-anchor="end"')]
    parts += [text(place(size, 1)[0], 354, f"{size >> 20} MiB" if size >> 20 else f"{size >> 10} KiB" if size >> 10 else size) for size in sizes]
    for number, (work, colour) in enumerate(works.items()):
        shares = [paired("on", work, size, env=settled(work, size), processes=20, rounds=20)[2] for size in sizes]
        points = [place(size, share.value) for size, share in zip(sizes, shares)]
        parts += [f'<polyline points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in points)}" fill="none" stroke="{colour}" stroke-width="2"/>',
                  text(500, 50 + 18 * number, work.replace("-", " ") if "-" in work else f"{work} compress", f'fill="{colour}"')]
        for size, share, (x, y) in zip(sizes, shares, points):
            parts += [f'<path d="M{x:.0f} {place(size, share.value - share.margin)[1]:.0f}V{place(size, share.value + share.margin)[1]:.0f}" stroke="{colour}" opacity=".5"/>',
                      f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" stroke="{colour}" fill="{colour if share.value > share.margin else "white"}"/>']
    (BENCH / "overhead.svg").write_text("\n".join(parts) + "\n</svg>\n")
    print(f"\nWrote {BENCH / 'overhead.svg'}")
