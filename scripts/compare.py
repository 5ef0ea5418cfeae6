#!/usr/bin/env python3
"""Runs gpuarray's benchmarks and the same work in CuPy, PyTorch and JAX on one card, and prints the ratios.

Usage: compare.py path/to/gpuarray.test

Every figure is the median, by the wall clock, of batches of calls that end in a wait. The Go benchmarks check
their own results; the peers' are checked here against PyTorch in float64.
"""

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


def measure_ours(binary):
    """Returns the seconds of a call by (backend, workload). It runs first, and so has the card to itself."""
    rows = []
    for group in ("Small", "Large", "Copy"):
        command = [binary, "-test.run=^$", f"-test.bench={group}/(cuda|opencl)", f"-test.benchtime={BATCHES}x"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            sys.exit(run.stdout + run.stderr)
        rows += re.findall(r"^Benchmark\w+/(\w+)/(\S+?)-\d+\s+\d+\s+([\d.e+]+) ns/op", run.stdout, re.M)
    return {(backend, name): float(ns) / 1e9 for backend, name, ns in rows}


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


def measure_peers(name, build, tensors, calls):
    """build takes a library and its erf, and returns the workload as a function."""
    in_torch = build(torch, torch.erf)
    exact = in_torch(*(t.double() for t in tensors))
    torch._dynamo.reset()
    contenders = (
        (build(cupy, cupyx.scipy.special.erf), [cupy.from_dlpack(t) for t in tensors]),
        (in_torch, tensors),
        (torch.compile(in_torch, dynamic=False), tensors),
        (jax.jit(build(jax.numpy, jax.scipy.special.erf)), [jax.numpy.from_dlpack(t) for t in tensors]),
    )
    times = []
    for peer, (function, args) in zip(PEERS, contenders):
        result = jax.block_until_ready(function(*args))
        got = torch.from_dlpack(result).double()
        if not torch.allclose(got, exact.double(), rtol=1e-4 if exact.is_floating_point() else 0, atol=1e-5):
            sys.exit(f"{peer} got {name} wrong")
        del result, got
        times.append(seconds(lambda: function(*args), calls))
    cupy.get_default_memory_pool().free_all_blocks()
    return times


def print_row(name, key, peers, show, target):
    cuda, opencl, best = ours["cuda", key], ours["opencl", key], min(peers)
    cells = [show(t) for t in peers] + [""] * (len(PEERS) - len(peers)) + [show(cuda), show(opencl)]
    ratios = [f"{cuda / best:.2f}", target, f"{opencl / cuda:.2f}"]
    print("| " + " | ".join([name] + cells + ratios) + " |", flush=True)


def main():
    x, y, z = (0.5 + torch.rand(SIDE * SIDE, device="cuda") for _ in range(3))
    square = x.view(SIDE, SIDE)
    print(f"{torch.cuda.get_device_name()}; CuPy {cupy.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}\n")
    columns = ["Workload", *PEERS, "CUDA", "OpenCL", "CUDA / best peer", "Goal", "OpenCL / CUDA"]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")

    def plain(function):
        return lambda lib, erf: function

    for name, build, tensors in (
        ("axpy", plain(lambda a, b: 2 * a + b), (x, y)),
        ("black-scholes", option_price, (x, y, z)),
        ("sum", plain(lambda a: a.sum()), (x,)),
        ("squared-differences", plain(lambda a, b: ((a - b) ** 2).sum()), (x, y)),
        ("argmax", plain(lambda a: a.argmax()), (x,)),
        ("sum-axis-0", plain(lambda a: a.sum(0)), (square,)),
        ("sum-axis-1", plain(lambda a: a.sum(1)), (square,)),
    ):
        print_row(f"{name}, ms", name, measure_peers(name, build, tensors, 10), lambda t: f"{t * 1e3:.3f}", "1.05")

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


main()
