"""Times the workloads that python.go sends, in the libraries that it names, and writes a line of JSON for each.

A figure is the median, by the wall clock, of batches of calls that end in a wait. Results are compared with the same
formula in float64.

Compiling takes longer than all the timing, so several of these share the workloads. Each compiles its own, says that it is
ready, and times them once its input ends.
"""

import contextlib
import functools
import json
import math
import os
import random
import statistics
import sys
import time
import types

import numpy

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
order = json.loads(sys.stdin.readline())
SLOW = 0.0025  # seconds of a call beside which the wait weighs nothing, so that it needs no batch


def tell(**fields):
    print(json.dumps(fields), flush=True)


class NumPy:
    """A library. The formulas use its module where all agree, and its methods where they differ."""

    def __init__(self):
        self.module = numpy

    def version(self):
        return f"{self.module.__name__} {self.module.__version__}"

    def random(self, n):
        return 0.5 + self.module.random.default_rng().random(n, dtype="float32")

    def share(self, a):
        """Returns another library's array as one of its own."""
        return self.module.from_dlpack(a)

    def get(self, a):
        return numpy.asarray(a)

    def cast(self, a, dtype):
        return a.astype(dtype)

    def prepare(self, function):
        return function

    def wait(self, result):
        pass

    def tidy(self):
        pass

    def copier(self, a, host, up):
        return None

    def erf(self, a):
        import scipy.special

        return scipy.special.erf(a)

    def packed(self, a):
        return self.module.ascontiguousarray(a)

    def greatest(self, a):
        return a.max(1, keepdims=True)

    def softmax(self, a):
        return softmax_by_hand(self, a)

    def sort(self, a):
        return self.module.sort(a)

    def top(self, a, k):
        return self.module.sort(self.module.partition(a, -k, 1)[:, -k:], 1)[:, ::-1]


class CuPy(NumPy):
    def __init__(self):
        import cupy
        import cupyx.scipy.special

        self.module, self.erf = cupy, cupyx.scipy.special.erf

    def get(self, a):
        return a.get()

    def wait(self, result):
        self.module.cuda.runtime.deviceSynchronize()

    def tidy(self):
        self.module.get_default_memory_pool().free_all_blocks()

    def copier(self, a, host, up):
        return (lambda: a.set(host)) if up else (lambda: a.get(out=host))

    def top(self, a, k):  # its partition takes a row at a time
        return self.module.sort(a, 1)[:, : -k - 1 : -1].copy()


class PyTorch(NumPy):
    def __init__(self):
        import torch

        self.module, self.erf = torch, torch.erf

    def random(self, n):
        return 0.5 + self.module.rand(n, device="cuda" if order["GPU"] else "cpu")

    def get(self, a):
        return a.cpu().numpy()

    def cast(self, a, dtype):
        return a.to(getattr(self.module, dtype))

    def wait(self, result):
        if order["GPU"]:
            self.module.cuda.synchronize()

    def tidy(self):
        self.module.cuda.empty_cache()

    def copier(self, a, host, up):
        near = self.module.from_numpy(host)
        return (lambda: a.copy_(near)) if up else (lambda: near.copy_(a))

    def packed(self, a):
        return a.contiguous()

    def greatest(self, a):
        return a.amax(1, keepdim=True)

    def softmax(self, a):
        return a.softmax(1)

    def sort(self, a):
        return a.sort()[0]

    def top(self, a, k):
        return a.topk(k)[0]


class Compiled(PyTorch):
    def prepare(self, function):
        # What is compiled is kept with the code object, and searched at each call, so each workload has its own.
        own = types.FunctionType(function.__code__.replace(), function.__globals__, closure=function.__closure__)
        return self.module.compile(own, dynamic=False)

    def copier(self, a, host, up):
        return None


class JAX(NumPy):
    def __init__(self):
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.module, self.erf, self.prepare = jax, jax.numpy, jax.scipy.special.erf, jax.jit

    def version(self):
        return f"jax {self.jax.__version__}"

    def share(self, a):  # with 64 bits on, its indices would be slower than its users have them
        self.jax.config.update("jax_enable_x64", "float64" in str(a.dtype))
        return self.module.from_dlpack(a)

    def wait(self, result):
        self.jax.block_until_ready(result)

    def packed(self, a):
        return a

    def softmax(self, a):
        return self.jax.nn.softmax(a, 1)

    def top(self, a, k):
        return self.jax.lax.top_k(a, k)[0]


def black_scholes(lib, spot, strike, years):
    def normal(d):
        return 0.5 * (1 + lib.erf(0.70710678 * d))

    spread = 0.3 * lib.module.sqrt(years)
    d1 = (lib.module.log(spot / strike) + 0.065 * years) / spread
    return spot * normal(d1) - strike * lib.module.exp(-0.02 * years) * normal(d1 - spread)


def softmax_by_hand(lib, x):
    powers = lib.module.exp(x - lib.greatest(x))
    return powers / powers.sum(1)[:, None]


def layer_norm(lib, x, gain):
    centred = x - x.mean(1)[:, None]
    return centred / lib.module.sqrt((centred * centred).mean(1)[:, None] + 1e-5) * gain


def rolls(lib, x):
    roll = lib.module.roll
    return 0.25 * (roll(x, 1, 0) + roll(x, -1, 0) + roll(x, 1, 1) + roll(x, -1, 1))


FORMULAS = {
    "axpy": lambda lib, x, y: 2 * x + y,
    "x+y": lambda lib, x, y: x + y,
    "Black-Scholes": black_scholes,
    "sum": lambda lib, x: x.sum(),
    "squared differences": lambda lib, x, y: ((x - y) ** 2).sum(),
    "argmax": lambda lib, x: x.argmax(),
    "sum on axis 0": lambda lib, x: x.sum(0),
    "sum on axis 1": lambda lib, x: x.sum(1),
    "softmax": lambda lib, x: lib.softmax(x),
    "softmax by hand": softmax_by_hand,
    "layer norm": layer_norm,
    "transpose": lambda lib, x: lib.packed(x.T),
    "Jacobi stencil": lambda lib, x: 0.25 * (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]),
    "stencil of rolls": rolls,
    "cumulative sum": lambda lib, x: x.cumsum(0),
    "sort": lambda lib, x: lib.sort(x),
    "top 10": lambda lib, x: lib.top(x, 10),
    "matrix product": lambda lib, x, y: x @ y,
    "FFT": lambda lib, z: lib.module.fft.fft2(z),
}


def median(lib, call, calls):
    def batch(calls):
        began = time.perf_counter()
        for _ in range(calls):
            result = call()
        lib.wait(result)
        return (time.perf_counter() - began) / calls

    if batch(1) > SLOW and batch(1) > SLOW:
        calls = 1
    batch(calls)
    return statistics.median(batch(calls) for _ in range(order["Batches"]))


class Judge:
    """Makes every library's operands, and knows the right results."""

    def __init__(self, lib):
        longest = max(o["Offset"] + math.prod(o["Shape"]) for work in order["Workloads"] for o in work["Operands"])
        self.lib, self.data = lib, [lib.random(longest) for _ in range(3)]

    def arguments(self, work):
        """Returns an array of its own for each operand, with the offset still in it and not yet transposed."""
        arrays = []
        for operand, values in zip(work["Operands"], self.data):
            a = values[: operand["Offset"] + math.prod(operand["Shape"])]
            if not operand["Offset"]:
                a = a.reshape(operand["Shape"][:: -1 if operand["Transposed"] else 1])
            arrays.append(a * (order["ByteScale"] if work["Type"] == "uint8" else 1))
        if work["Type"] == "complex64":
            arrays = [arrays[0] + 1j * arrays[1]]
        arrays = [self.lib.cast(a, work["Type"]) for a in arrays]
        self.lib.wait(arrays)
        return arrays

    def sample(self, result):
        flat = result.reshape(-1)
        return self.lib.get(flat[:: flat.shape[0] // 4099 + 1])

    def exact(self, work, arrays):
        wide = {"uint8": "uint8", "complex64": "complex128"}.get(work["Type"], "float64")
        return self.sample(function_of(self.lib, work)(*[self.lib.cast(a, wide) for a in arrays]))

    def verdict(self, work, result, want):
        got = self.sample(self.lib.share(result.reshape(-1)))
        error = numpy.abs(got.astype(complex) - want).max() / max(numpy.abs(want).max(), 1e-300)
        tolerance = 0 if want.dtype.kind in "iu" else 1e-2 if work["Type"] == "float16" else 1e-4
        return "" if error <= tolerance else f"off by {error:.1e}"


def function_of(lib, work):
    """The views are taken inside, since JAX has them nowhere else."""
    formula = FORMULAS[work["Formula"]]
    views = [(o["Offset"], o["Transposed"]) for o in work["Operands"]]
    if not any(offset or transposed for offset, transposed in views):
        return lambda *arrays: formula(lib, *arrays)
    return lambda *arrays: formula(lib, *[a[o:] if o else a.T if t else a for a, (o, t) in zip(arrays, views)])


def first_call(lib, x, y):
    steps = [lambda e, x, y: e + y, lambda e, x, y: e - x, lambda e, x, y: e * y, lambda e, x, y: lib.module.maximum(e, x)]
    chain = random.choices(steps, k=12)
    return lib.get(lib.prepare(lambda x, y: functools.reduce(lambda e, step: step(e, x, y), chain, x))(x, y))


def measure(lib, work, function, arrays):
    """Returns the seconds of a call, or None if the library has no such thing."""
    if work["Formula"] == "first call":
        return median(lib, lambda: first_call(lib, *arrays), 1) if isinstance(lib, JAX) else None
    if work["Formula"].startswith("copy"):
        call = lib.copier(arrays[0], numpy.array(lib.get(arrays[0])), work["Formula"] == "copy up")
        return call and median(lib, call, 1)
    return median(lib, lambda: function(*arrays), work["Calls"])


def main():
    kinds = {"NumPy": NumPy, "CuPy": CuPy, "PyTorch": PyTorch, "torch.compile": Compiled, "jax.jit": JAX}
    libraries = {name: kinds[name]() for name in order["Peers"]}
    for version in dict.fromkeys(lib.version() for lib in libraries.values()):
        tell(Version=version)
    judge = Judge(PyTorch() if order["GPU"] else NumPy())

    functions = {}
    for work in order["Workloads"]:
        if work["Formula"] in FORMULAS:
            arrays = judge.arguments(work)
            for name, lib in libraries.items():
                function = functions[name, work["Name"]] = lib.prepare(function_of(lib, work))
                with contextlib.suppress(Exception):  # it may have met the others' use of memory, and is tried again
                    lib.wait(function(*map(lib.share, arrays)))
                lib.tidy()
    arrays = None
    judge.lib.tidy()
    tell(Ready=True)
    sys.stdin.read()

    for work in order["Workloads"]:
        arrays = judge.arguments(work)
        want = judge.exact(work, arrays) if work["Formula"] in FORMULAS else None
        judge.lib.tidy()
        for name, lib in libraries.items():
            try:
                own, function, wrong = [lib.share(a) for a in arrays], functions.get((name, work["Name"])), ""
                if function:
                    result = function(*own)
                    lib.wait(result)
                    wrong, result = judge.verdict(work, result, want), None
                if seconds := measure(lib, work, function, own):
                    tell(Workload=work["Name"], Peer=name, Seconds=seconds, Wrong=wrong)
            except Exception as failure:  # the other figures are still worth having
                tell(Workload=work["Name"], Peer=name, Wrong=repr(failure)[:300])
            lib.tidy()


main()
os._exit(0)  # the libraries take seconds to tidy up
