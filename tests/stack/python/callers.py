"""Calls zlib in the way that the argument names, and prints each call's stack as Python itself sees it."""

import asyncio
import ctypes
import gc
import json
import multiprocessing
import os
import random
import sys
import threading
import zlib

DATA = b"order 17 shipped\n" * 40
ENOUGH_TO_OPTIMIZE = 200


def own_stack():
    frame, stack = sys._getframe(1), []
    while frame:
        code = frame.f_code
        stack.append([getattr(code, "co_qualname", code.co_name), str(code.co_filename), frame.f_lineno])
        frame = frame.f_back
    return stack


def compress(*_):
    stack, _ = own_stack(), zlib.compress(DATA)
    with open(f"stacks.{os.getpid()}.{threading.get_ident()}", "a", encoding="ascii") as log:
        print(json.dumps(stack), file=log)
    return 0


class Order:
    def __init__(self):
        compress()

    @property
    def packed(self):
        return compress()

    def __getitem__(self, _):
        return compress()

    def __del__(self):
        compress()


def calls():
    for _ in range(ENOUGH_TO_OPTIMIZE):
        order = Order()
        order.packed + order[0]
        del order
        sorted([1], key=compress)
        [compress() for _ in "a"]
        try:
            raise KeyError
        except KeyError:
            compress(
                1,
                2,
            )


def threads():
    pool = [threading.Thread(target=target) for target in (calls, generators, calls)]
    for thread in pool:
        thread.start()
    for thread in pool:
        thread.join()


def small_stack():
    threading.stack_size(64 * 1024)
    thread = threading.Thread(target=compress)
    thread.start()
    thread.join()
    threading.stack_size(0)


def generators():
    def inner():
        try:
            yield compress()
        finally:
            compress()

    def outer():
        yield from inner()

    for _ in range(ENOUGH_TO_OPTIMIZE):
        list(outer())
        for _ in outer():
            pass
        unfinished = outer()
        next(unfinished)
        unfinished.close()


def coroutines():
    async def chunks():
        await asyncio.sleep(0)
        yield compress()

    async def reply():
        async for _ in chunks():
            compress()
        await asyncio.get_running_loop().run_in_executor(None, compress)

    async def serve():
        await asyncio.gather(*(reply() for _ in range(30)))

    asyncio.run(serve())


def processes():
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=generators)
        child.start()
        child.join()


def run_source(source, file):
    exec(compile(source, file, "exec"), {"compress": compress})


def made_and_freed():
    """The code objects take each other's addresses."""
    for number in range(150):
        run_source("\n" * number + f"def made_{number:03}(): compress()\nmade_{number:03}()", f"<made {number:03}>")
        gc.collect(0)


def far_lines():
    """Steps of every size, forwards and backwards, and long lines."""
    rng = random.Random(14)

    def gap():
        return "\n" * rng.choice((1, 2, 3, 4, 31, 33, 126, 127, 128, 129, 255, 300, 5000))

    forms = (lambda: "compress()", lambda: f"compress({gap()}compress({gap()}0))", lambda: "abs(0);" * 70 + "compress()",
             lambda: f"for _ in 'ab':{gap()} compress()", lambda: f"(compress(){gap()}if not compress() else 0)")
    run_source("".join(gap() + rng.choice(forms)() for _ in range(120)), "far.py")


def names():
    class Path(str):
        pass

    for function, file in (("größe", "/srv/café.py"), ("压缩", "/srv/订单.py"), ("𠀀", "/srv/📦.py"),
                           ("plain", "/srv/\u007f\u0080\u07ff\u0800\ufffd\U00010000\U0010ffff.py"),
                           ("plain", 'a;b "c"\x1b[2J\n.py')):
        run_source(f"def {function}(): compress()\n{function}()", file)
    for file in "subclass.py", "sübclass.py":
        exec(compile("compress()", "", "exec").replace(co_filename=Path(file)))


def traced():
    def tracer(frame, event, _):
        if frame.f_code is generators.__code__ and event == "line":
            compress()
        return tracer

    sys.settrace(tracer)
    generators()
    sys.settrace(None)


def through_c():
    def compare(*_):
        return sorted([1], key=compress) and 0

    pair = (ctypes.c_int * 2)()
    ctypes.CDLL(None).qsort(pair, 2, 4, ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare))


def greenlets():
    from greenlet import greenlet

    def task():
        for _ in range(3):
            greenlet.getcurrent().parent.switch()
            compress()

    def at_depth(levels, action):
        return list(map(at_depth, [levels - 1], [action])) if levels else action()

    tasks = [greenlet(task) for _ in range(8)]
    for turn in range(4):
        for number, each in enumerate(tasks):
            at_depth((number + turn) % 8, each.switch)


def deep(levels=55):
    return list(map(deep, [levels - 1])) if levels else compress()


def too_deep(levels=300):
    return too_deep(levels - 1) if levels else compress()


if __name__ == "__main__":
    for way in sys.argv[1:]:
        globals()[way]()
