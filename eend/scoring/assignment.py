"""The best one-to-one mapping between reference and hypothesis speakers."""

import math
from collections.abc import Sequence

Matrix = Sequence[Sequence[float]]

# Importing scipy.optimize takes twice as long as scoring a whole test set, so scipy gets only the
# matrices that are large enough to pay for that.
_MOST_CELLS_WITHOUT_SCIPY = 10_000


def best_pairs(gain: Matrix) -> list[tuple[int, int]]:
    """The (row, column) pairs, no two sharing either, whose positive gains add up to the most."""
    if not gain or not gain[0]:
        return []
    if len(gain) * len(gain[0]) > _MOST_CELLS_WITHOUT_SCIPY:
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(gain, maximize=True)
        pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
    elif len(gain) <= len(gain[0]):
        pairs = _hungarian(gain)
    else:
        pairs = [(row, column) for column, row in _hungarian(list(zip(*gain, strict=True)))]
    return [(row, column) for row, column in pairs if gain[row][column] > 0]


def _hungarian(gain: Matrix) -> list[tuple[int, int]]:
    """Assign one row after another by shortest augmenting paths. Needs rows <= columns."""
    potentials = [0.0] * len(gain[0])  # the columns' dual variables
    row_of: dict[int, int] = {}  # by column
    for row, gains in enumerate(gain):
        best = gains.index(max(gains))
        if best in row_of:
            _augment(gain, row, potentials, row_of)
        else:  # a free column has no potential, so no path can do better
            row_of[best] = row
    return [(row, column) for column, row in row_of.items()]


def _augment(gain: Matrix, row: int, potentials: list[float], row_of: dict[int, int]) -> None:
    """Find the shortest path from ``row`` to a free column (Dijkstra), and reassign along it."""
    unvisited = dict.fromkeys(range(len(potentials)), math.inf)  # each column's distance
    visited: dict[int, float] = {}
    predecessor: dict[int, int | None] = {}
    column, gains, path_cost = None, gain[row], 0.0
    while True:
        for other, known in unvisited.items():
            if (distance := path_cost + potentials[other] - gains[other]) < known:
                unvisited[other], predecessor[other] = distance, column
        column = min(unvisited, key=unvisited.__getitem__)
        shortest = visited[column] = unvisited.pop(column)
        if column not in row_of:
            break
        gains = gain[row_of[column]]
        path_cost = shortest + gains[column] - potentials[column]
    for other, distance in visited.items():
        potentials[other] += shortest - distance
    while (previous := predecessor[column]) is not None:
        row_of[column], column = row_of[previous], previous
    row_of[column] = row
