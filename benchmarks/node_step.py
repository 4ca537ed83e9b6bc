"""NODE's training step against the direct formula, and its peak memory at 2,048 trees.

    python benchmarks/node_step.py

Both sides share everything but the sum over leaves. One thread; Linux or macOS.
"""

import resource
import statistics
import sys
import time
from unittest import mock

import torch

from tabduel.models.networks import oblivious_trees
from tabduel.models.networks.base import Shape
from tabduel.models.networks.node import NODESettings
from tabduel.models.networks.training import Batch, backpropagate

BATCH, COLUMNS, DEPTH = 512, 32, 6
CLOCKS = {
    "wall": time.perf_counter,
    "CPU": time.process_time,
    # Leaves out the kernel's work on the direct formula's fresh memory.
    "CPU, user only": lambda: resource.getrusage(resource.RUSAGE_SELF).ru_utime,
}


def direct(layer, x):
    """A layer by way of the batch × trees × depth × leaves tensor."""
    gates = oblivious_trees.gates(x, layer.selection, layer.threshold, layer.log_temperature)
    gates = gates.permute(2, 0, 1)
    bits = (torch.arange(2**DEPTH) >> torch.arange(DEPTH)[:, None] & 1).float()
    branches = torch.stack([gates, 1 - gates], dim=-1)
    factors = torch.einsum("btds,dls->btdl", branches, torch.stack([1 - bits, bits], dim=-1))
    return torch.einsum("btl,tcl->tcb", factors.prod(dim=2), layer.response)


def train(layers, trees, steps):
    """The first output, and each clock's median seconds for the steps after a warm-up."""
    torch.manual_seed(0)
    settings = NODESettings(layers=layers, trees=trees, depth=DEPTH, learning_rate=1e-3)
    network = settings.build(Shape(COLUMNS, (), (), 2))
    numeric, codes = torch.randn(2 * BATCH, COLUMNS), torch.zeros(2 * BATCH, 0, dtype=torch.int64)
    batch = Batch(numeric[:BATCH], codes[:BATCH], torch.randint(2, (BATCH,)))
    with torch.no_grad():
        network.initialise(numeric, codes)
        output = network(batch.numeric, batch.codes)
    optimiser = settings.optimiser(network.parameters())
    times = []
    for _ in range(1 + steps):
        starts = [clock() for clock in CLOCKS.values()]
        optimiser.zero_grad()
        backpropagate(network, batch)
        optimiser.step()
        times.append([now() - start for now, start in zip(CLOCKS.values(), starts, strict=True)])
    return output, [statistics.median(each) for each in zip(*times[1:], strict=True)]


def main():
    torch.set_num_threads(1)
    train(layers=1, trees=2048, steps=3)  # first, while the process's peak is still its own
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"2,048 trees: peak memory {peak / 1e9:.2f} GB")

    output, fast = train(layers=2, trees=512, steps=9)
    with mock.patch.object(oblivious_trees.ObliviousTrees, "forward", direct):
        expected, slow = train(layers=2, trees=512, steps=3)
    print(f"2 layers of 256 trees: outputs differ by at most {(output - expected).abs().max():.1e}")
    for clock, ours, theirs in zip(CLOCKS, fast, slow, strict=True):
        print(f"{clock}: {ours:.3f} s a step, direct {theirs:.3f} s, {theirs / ours:.1f}× faster")


if __name__ == "__main__":
    main()
