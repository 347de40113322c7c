"""The inputs that a recipe of random numbers cannot describe."""

import numpy as np
from numpy.typing import NDArray

SPHERES, RADIUS = 4096, 0.012
ROWS, LONGEST_ROW = 131072, 32


def tree(rng: np.random.Generator) -> NDArray[np.float32]:
    """Splits random spheres at the median of their widest axis."""
    nodes: list[NDArray[np.float32]] = []

    def add(centres: NDArray[np.float64]) -> int:
        index, node = len(nodes), np.zeros(8, np.float32)
        nodes.append(node)
        node[0:3], node[4:7] = centres.min(axis=0) - RADIUS, centres.max(axis=0) + RADIUS
        if len(centres) > 1:
            halves = np.split(centres[centres[:, np.ptp(centres, axis=0).argmax()].argsort()], 2)
            node.view(np.uint32)[[3, 7]] = [add(half) for half in halves]
        return index

    add(rng.random((SPHERES, 3)))
    return np.array(nodes)


def row_starts(rng: np.random.Generator) -> NDArray[np.uint32]:
    return np.concatenate([[0], rng.integers(8, LONGEST_ROW + 1, ROWS).cumsum()]).astype(np.uint32)
