"""Drawing subsets and counting agreement."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

_REDRAWS = 30


@inner
def _uniform(stream: np.uint64, draw: int) -> float:
    """SplitMix64: number `draw` of a stream, in [0, 1). With no state, any trial can be drawn alone."""
    z = stream + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def draw_subsets(
    pool: Ints, edges: Ints, inputs: Floats, min_distance: float, size: int, seed: int, first: int, count: int
) -> Ints:
    """The subsets of `count` trials from `first`. Trial i draws from the buckets in row i mod W of `edges`.

    Evenly spaced pointers with one random offset pick the buckets, so each gives its share of the subset,
    to within a row, and every row is equally likely. A row within `min_distance` of an earlier one is
    redrawn a bounded number of times; a row is never repeated.
    """
    subsets = np.empty((count, size), np.int64)
    for index in range(count):
        buckets = edges[(first + index) % len(edges)]
        stream = np.uint64(_uniform(np.uint64(seed) << np.uint64(32), first + index + 1) * 2.0**53)
        offset, draws, bucket = _uniform(stream, 1), 1, 0
        for member in range(size):
            pointer = buckets[0] + (member + offset) * (buckets[-1] - buckets[0]) / size
            while bucket < len(buckets) - 2 and buckets[bucket + 1] <= pointer:
                bucket += 1
            attempt, wanted = 0, False
            while not wanted:
                attempt, draws = attempt + 1, draws + 1
                low, high = buckets[bucket], buckets[bucket + 1]
                if attempt > _REDRAWS // 2:
                    low, high = buckets[0], buckets[-1]
                row = pool[low + int(_uniform(stream, draws) * (high - low))]
                wanted = True
                for earlier in range(member):
                    other, squared = subsets[index, earlier], 0.0
                    for column in range(inputs.shape[1]):
                        gap = inputs[row, column] - inputs[other, column]
                        squared += gap * gap
                        if squared > min_distance * min_distance:
                            break
                    if row == other or (
                        attempt <= _REDRAWS and (squared == 0 or squared < min_distance * min_distance)
                    ):
                        wanted = False
                        break
                subsets[index, member] = row
    return subsets


@kernel
def tally(predicted: Floats, y: Floats, starts: Ints, threshold: float, sizes: Ints, votes: Ints) -> None:
    """Add each trial's agreeing rows to its size, and a vote to each. Its columns begin at row `starts`."""
    limit = np.empty(1, predicted.dtype)
    limit[0] = threshold
    within = limit[0]
    for trial in range(len(predicted)):
        targets, counts, size = y[starts[trial] :], votes[starts[trial] :], np.int32(0)
        for row in range(predicted.shape[1]):
            agrees = np.int32(abs(predicted[trial, row] - targets[row]) <= within)
            counts[row] += agrees
            size = np.int32(size + agrees)
        sizes[trial] += size


@kernel
def spreads(predicted: Floats, y: Floats, starts: Ints, rank: int) -> Floats:
    """Each trial's `rank`-th smallest distance, to 3%, by bisecting the bits of a float32."""
    distances = np.empty(predicted.shape[1], np.float32)
    out = np.empty(len(predicted), np.float32)
    bits, out_bits = distances.view(np.int32), out.view(np.int32)
    for trial in range(len(predicted)):
        targets = y[starts[trial] :]
        for row in range(len(distances)):
            distances[row] = abs(predicted[trial, row] - targets[row])
        found = np.int32(0)
        for bit in range(30, 17, -1):
            guess, below = np.int32(found | (1 << bit)), np.int32(0)
            for row in range(len(bits)):
                below = np.int32(below + np.int32(bits[row] < guess))
            if below < rank:
                found = guess
        # A trial that diverged counts as the worst, and not as NaN.
        out_bits[trial] = found if found < 0x7F000000 else 0x7F000000
    return out
