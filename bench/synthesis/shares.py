"""Which groups and labels a table needs, so that its share of favorable labels is the real one."""

import numpy as np


def cells_at_share(cells: np.ndarray, is_whole: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Return the cell that each row of the table must come from. Each group keeps its size.

    Parameters
    ----------
    cells : array
        For each row of a first draw, twice its group's code plus its label.
    is_whole : array
        Which of those rows keep every rule. A group is asked for more of a label only if such a row has it.

    Examples
    --------
    >>> wanted = cells_at_share(np.array([0, 1, 1, 1, 3, 3]), np.ones(6, dtype=bool), 4 / 6, np.random.default_rng(0))
    >>> np.bincount(wanted).tolist()
    [2, 2, 0, 2]
    """
    seen = np.bincount(cells[is_whole], minlength=cells.max() + 2)
    other = cells ^ 1
    cells = np.where((seen[cells] == 0) & (seen[other] > 0), other, cells)
    surplus = int((cells % 2).sum()) - round(share * len(cells))
    # A group gives way as far as it has the other label, so one that hardly ever does is not asked for many.
    chances = (cells % 2 == (surplus > 0)) * seen[cells ^ 1] / np.bincount(cells // 2)[cells // 2]
    if count := min(abs(surplus), int(np.count_nonzero(chances))):
        cells[rng.choice(len(cells), count, replace=False, p=chances / chances.sum())] ^= 1
    return cells
