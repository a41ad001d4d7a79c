"""The group matrix V as something to look at."""

from typing import NamedTuple

import numpy as np

from ufldl_core.solvers.groups import Groups

_MOST_SIDE = 512  # of the picture: a larger V is pooled, so that no entry is lost
_TUBE, _TILT = 0.46, np.radians(52)


class GroupPicture(NamedTuple):
    """V, and what a selection needs of it."""

    shape: tuple[int, int]  # groups, features
    ink: np.ndarray  # at most `_MOST_SIDE` each way, from 0 to 1
    own_group: np.ndarray  # (features,): the row that `members` lists, or -1
    memberships: np.ndarray  # (features,): how many groups each is in


def picture_groups(groups: Groups) -> GroupPicture:
    """V with its largest weight as 1.

    Examples
    --------
    >>> from ufldl_core.solvers.groups import Subspaces
    >>> picture_groups(Subspaces(6, pool=2)).own_group.tolist()
    [0, 0, 1, 1, 2, 2]
    """
    ink = matrix = groups.matrix
    for axis, length in enumerate(matrix.shape):
        side = min(length, _MOST_SIDE)
        ink = np.maximum.reduceat(ink, np.arange(side) * length // side, axis)
    rows = {tuple(np.flatnonzero(row).tolist()): at for at, row in enumerate(matrix)}
    own = [rows.get(tuple(sorted(groups.members(each))), -1) for each in range(groups.features)]
    memberships = np.count_nonzero(matrix, axis=0)
    return GroupPicture(matrix.shape, ink / ink.max(), np.array(own), memberships)


def wrap_grid(side: int, front: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A square grid bent into a ring, turned so that the cell `front` faces the viewer.

    Returns each cell's outline on the screen (side², points, 2), its nearness, and its light.
    """
    rows, columns = np.divmod(np.arange(side**2), side)
    edge = np.linspace(-0.5, 0.5, 1 + -(-24 // side))  # enough points for a smooth ring
    still = np.full_like(edge, 0.5)
    across = np.concatenate([edge, still, -edge, -still, [0]])  # the centre comes last
    down = np.concatenate([-still, edge, still, -edge, [0]])
    ring = 2 * np.pi / side * (columns[:, None] - front % side + across)
    tube = _TILT - 2 * np.pi / side * (rows[:, None] - front // side + down)

    def view(radius: np.ndarray, height: np.ndarray) -> np.ndarray:
        near = radius * np.cos(ring)
        up = height * np.cos(_TILT) - near * np.sin(_TILT)
        return np.stack(
            [radius * np.sin(ring), up, height * np.sin(_TILT) + near * np.cos(_TILT)], -1
        )

    places = view(1 + _TUBE * np.cos(tube), _TUBE * np.sin(tube))
    normals = view(np.cos(tube), np.sin(tube))
    return places[:, :-1, :2], places[:, -1, 2], normals[:, -1, 2].clip(0, 1)
