#!/usr/bin/env python3
"""Runs gpuarray's benchmarks and the same work in CuPy, PyTorch and JAX on one card, and prints the ratios.

Usage, beside the test binaries: compare.py expressions | numerics

Every figure is the median, by the wall clock, of batches of calls that end in a wait. The Go benchmarks check
their own results; the peers' are checked here against PyTorch in float64.
"""

import math
import os
import re
import statistics
import subprocess
import sys
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

BATCHES = 9
SIDE = 1 << 14
PEERS = ("CuPy", "PyTorch", "torch.compile", "jax.jit")


# The binaries of each table, and what to run in them.
BENCHMARKS = {
    "expressions": [("gpuarray", group, "") for group in ("Small", "Large", "Copy")],
    "numerics": [
        ("softmax", "Target", "softmax"),
        ("scan", "Target", "cumsum"),
        ("sorting", "Target", r"sort-2\^26|topk-1024x2\^18"),
        ("matmul", "Target", "matmul|matmul-own"),
        ("fft", "Target", "fft|fft-own"),
    ],
}


def measure_ours(table):
    """Returns the seconds of a call by (backend, workload). It runs first, and so has the card to itself."""
    rows = []
    for binary, group, names in BENCHMARKS[table]:
        pattern = f"{group}/(cuda|opencl)" + (f"/^({names})$" if names else "")
        command = [f"./{binary}.test", "-test.run=^$", f"-test.bench={pattern}", f"-test.benchtime={BATCHES}x"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            failures.append(run.stdout + run.stderr)
        rows += re.findall(r"^Benchmark\w+/(\w+)/(\S+?)-\d+\s+\d+\s+([\d.e+]+) ns/op", run.stdout, re.M)
    return {(backend, name): float(ns) / 1e9 for backend, name, ns in rows}


failures = []
ours = measure_ours(sys.argv[1])

import cupy  # noqa: E402
import cupyx.scipy.special  # noqa: E402
import jax  # noqa: E402
import numpy  # noqa: E402
import torch  # noqa: E402


def seconds(call, calls):
    samples = []
    for _ in range(1 + BATCHES):
        began = time.perf_counter()
        for _ in range(calls):
            result = call()
        if isinstance(result, jax.Array):
            result.block_until_ready()
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - began) / calls)
    return statistics.median(samples[1:])


def option_price(lib, erf):
    def normal(d):
        return 0.5 * (1 + erf(0.70710678 * d))

    def formula(spot, strike, years):
        spread = 0.3 * lib.sqrt(years)
        d1 = (lib.log(spot / strike) + 0.065 * years) / spread
        return spot * normal(d1) - strike * lib.exp(-0.02 * years) * normal(d1 - spread)

    return formula


def measure_peers(name, functions, tensors, calls, scale=1):
    """functions are the workload in CuPy, PyTorch and JAX. scale is the size of a typical result."""
    in_cupy, in_torch, in_jax = functions

    def widen(t):
        return t.to(torch.complex128 if t.is_complex() else torch.float64)

    exact = in_torch(*map(widen, tensors))
    torch._dynamo.reset()
    contenders = (
        (in_cupy, [cupy.from_dlpack(t) for t in tensors]),
        (in_torch, tensors),
        (torch.compile(in_torch, dynamic=False), tensors),
        (jax.jit(in_jax), [jax.numpy.from_dlpack(t) for t in tensors]),
    )
    times = []
    for peer, (function, args) in zip(PEERS, contenders):
        result = jax.block_until_ready(function(*args))
        got = widen(torch.from_dlpack(result))
        if not torch.allclose(got, widen(exact), rtol=0 if exact.dtype == torch.int64 else 1e-4, atol=1e-5 * scale):
            failures.append(f"{peer} got {name} wrong")
        del result, got
        times.append(seconds(lambda: function(*args), calls))
    cupy.get_default_memory_pool().free_all_blocks()
    return times


def print_row(name, key, peers, show, target):
    cuda, opencl, best = ours.get(("cuda", key), math.nan), ours.get(("opencl", key), math.nan), min(peers)
    cells = [show(t) for t in peers] + [""] * (len(PEERS) - len(peers)) + [show(cuda), show(opencl)]
    ratios = [f"{cuda / best:.2f}", target, f"{opencl / cuda:.2f}"]
    print("| " + " | ".join([name] + cells + ratios) + " |", flush=True)


def plain(function):
    return function, function, function


def in_ms(t):
    return f"{t * 1e3:.3f}"


def expressions(x):
    y, z = (0.5 + torch.rand_like(x) for _ in range(2))
    square = x.view(SIDE, SIDE)
    libraries = (cupy, cupyx.scipy.special.erf), (torch, torch.erf), (jax.numpy, jax.scipy.special.erf)
    for name, functions, tensors in (
        ("axpy", plain(lambda a, b: 2 * a + b), (x, y)),
        ("black-scholes", [option_price(*library) for library in libraries], (x, y, z)),
        ("sum", plain(lambda a: a.sum()), (x,)),
        ("squared-differences", plain(lambda a, b: ((a - b) ** 2).sum()), (x, y)),
        ("argmax", plain(lambda a: a.argmax()), (x,)),
        ("sum-axis-0", plain(lambda a: a.sum(0)), (square,)),
        ("sum-axis-1", plain(lambda a: a.sum(1)), (square,)),
    ):
        print_row(f"{name}, ms", name, measure_peers(name, functions, tensors, 10), in_ms, "1.05")

    small = measure_peers("add", plain(lambda a, b: a + b), (x[:1024], y[:1024]), 5000)
    for key in ("add-set", "add-eval"):
        print_row(f"{key}, µs", key, small, lambda t: f"{t * 1e6:.2f}", "0.70")

    host = numpy.random.default_rng().random(SIDE * SIDE, dtype=numpy.float32)
    host_tensor, on_cupy = torch.from_numpy(host), cupy.from_dlpack(x)
    for key, goal, copies in (
        ("up", "0.25", (lambda: on_cupy.set(host), lambda: x.copy_(host_tensor))),
        ("down", "0.33", (lambda: on_cupy.get(out=host), lambda: host_tensor.copy_(x))),
    ):
        print_row(f"1 GiB {key}, ms", key, [seconds(copy, 1) for copy in copies], lambda t: f"{t * 1e3:.1f}", goal)


def numerics(x):
    def softmax(a):
        powers = cupy.exp(a - a.max(1, keepdims=True))
        return powers / powers.sum(1, keepdims=True)

    def top_ten(a):  # CuPy has no top-k
        return cupy.sort(a, 1)[:, :-11:-1].copy()

    quarter = x[: 1 << 26]
    waves = torch.view_as_complex(x[: 1 << 25].view(4096, 4096, 2) - 1)
    for name, functions, tensor, calls, own_goal, scale in (
        ("softmax", (softmax, lambda a: a.softmax(1), lambda a: jax.nn.softmax(a, 1)), x.view(-1, 4096), 10, None, 1e-4),
        ("cumsum", plain(lambda a: a.cumsum(0)), x, 10, None, 1),
        ("sort-2^26", (cupy.sort, lambda a: a.sort()[0], jax.numpy.sort), quarter, 5, None, 1),
        ("topk-1024x2^18", (top_ten, lambda a: a.topk(10)[0], lambda a: jax.lax.top_k(a, 10)[0]), x.view(1024, -1), 3, None, 1),
        ("matmul", (lambda a: a @ a, lambda a: a @ a, lambda a: jax.numpy.matmul(a, a, precision="highest")),
         quarter.view(8192, 8192), 2, "1.50", 1),
        ("fft", (cupy.fft.fft2, torch.fft.fft2, jax.numpy.fft.fft2), waves, 10, "3.00", 4096),
    ):
        peers = measure_peers(name, functions, (tensor,), calls, scale)
        print_row(f"{name}, ms", name, peers, in_ms, "1.25")
        if own_goal:
            print_row(f"{name} with no vendor library, ms", name + "-own", peers, in_ms, own_goal)


print(f"{torch.cuda.get_device_name()}; CuPy {cupy.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}\n")
columns = ["Workload", *PEERS, "CUDA", "OpenCL", "CUDA / best peer", "Goal", "OpenCL / CUDA"]
print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
{"expressions": expressions, "numerics": numerics}[sys.argv[1]](0.5 + torch.rand(SIDE * SIDE, device="cuda"))
sys.exit("\n".join(failures) or None)
