"""The same zstd calls under other tools."""

import re
import shutil
import subprocess

from measure import BARE, BENCH, HOST, call, effort, estimate, middle_mean, paired, row, settled, table

PROBES = """uprobe:{0}:ZSTD_compressCCtx, uprobe:{0}:ZSTD_decompressDCtx /pid == cpid/ {{ @start[tid] = nsecs; @input = sum(arg4); }}
uretprobe:{0}:ZSTD_compressCCtx, uretprobe:{0}:ZSTD_decompressDCtx /pid == cpid/ {{ @time[ustack] = sum(nsecs - @start[tid]); @output = sum(retval); }}"""


def under_uftrace(host):
    return call("uftrace", "record", "-d", "trace", "--force", "-F", "ZSTD_.*", "-A", "ZSTD_.*Ctx@arg5,arg6", "-R", "ZSTD_.*Ctx@retval", *host)


def under_bpftrace(host):
    zstd = re.search(r"libzstd.so.1 => (\S+)", call("ldd", HOST))[1]
    return call("bpftrace", "-q", "-e", PROBES.format(zstd), "-c", " ".join(map(str, host)))


TOOLS = (("a zstd hook that logs under a mutex", None, lambda host: call(*host, env={**BARE, "LD_PRELOAD": str(BENCH / "liblogging_hook.so")}),
          "level, sizes and time of frames; no stack, and only zstd"),
         ("uftrace", "uftrace", under_uftrace, "arguments and time of each call; callers only if they are instrumented"),
         ("bpftrace uprobes", "bpftrace", under_bpftrace, "arguments and time; stacks need frame pointers; needs root"),
         ("ltrace", "ltrace", lambda host: call("ltrace", "-o", "/dev/null", "-T", "-e", "ZSTD_*Ctx@MAIN", *host), "arguments and time of each call; no stack as run here"))


def added_by(run, size, count, repeats):
    host = (HOST, "loop", "zstd", size, count)

    def time(output):
        return float(re.search(r"(?m)^\d+\.\d+$", output)[0])
    return estimate([middle_mean([time(run(host)) - time(call(*host)) for _ in range(repeats)]) for _ in range(5)])


def alternatives():
    ours = paired("on", "zstd", 200, env=settled("zstd", 200), **effort("zstd", 200))[1]
    table("Added to a zstd call", "200 bytes", "Times ours", "The mix", "Can tell")
    row("comptrace", ours.show(" ns"), "1", paired("on", "zstd", 0, env=settled("zstd", 0), processes=4, rounds=100)[1].show(" ns", 0),
        "level, sizes, time and stack, sampled; exact totals")
    for name, program, run, tells in TOOLS:
        try:
            if program and not shutil.which(program):
                raise FileNotFoundError("not installed")
            is_slow = program in ("bpftrace", "ltrace")
            small = added_by(run, 200, count=2000 if is_slow else 10000, repeats=1 if is_slow else 30)
            mix = added_by(run, 0, count=500, repeats=1 if is_slow else 5)
            row(name, small.show(" ns", 0), f"{small.value / ours.value:,.0f}", mix.show(" ns", 0), tells)
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            cause = (getattr(error, "stderr", None) or str(error)).strip().splitlines()[-1]
            row(name, f"not run: {cause}", "", "", tells)
