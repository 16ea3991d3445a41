"""Strategies for the arguments of the scene's calls, and for ways to spoil them."""

import dataclasses
import math
import os
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
from episodes import pose
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import muslin as ms


def seeded(examples, **more):
    """The same examples every time, or as many as MUSLIN_EXAMPLES says from --hypothesis-seed."""
    return settings(
        max_examples=int(os.environ.get("MUSLIN_EXAMPLES", examples)),
        derandomize="MUSLIN_EXAMPLES" not in os.environ,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        **more,
    )


ODD_VALUES = [
    *(math.nan, math.inf, -math.inf, 0, -0.0, -1, 1, 0.5, True, Fraction(1, 3), np.float16(3)),
    *(5e-324, 1e-300, 1e-30, 1e-9, 1e-6, 1e3, 1e4, 1e7, 1e9, 1e30, 1.7e308),
    *(2**31 - 1, 2**31, -(2**31), 2**63, 10**400),
    *(None, "", "uv", b"x", 1j, object(), [], {}, [[]], [1, [2]], [None] * 3, "abc", range(3)),
]


def _with_one(array, value):
    changed = np.array(array, float)
    changed.flat[changed.size // 2 : changed.size // 2 + 1] = value
    return changed


SPOILERS = [
    *(lambda array, by=by: array * by for by in (0, -1, 1e-200, 1e-9, 1e-3, 30, 1e3, 1e6, 1e200)),
    *(lambda array, by=by: array + by for by in (0.5, 1e3, 9.9e6, 2.0**32)),
    *(lambda array, to=to: _with_one(array, to) for to in (math.nan, math.inf, -1, 100, 9e6)),
    *(
        lambda array, to=to: array.astype(to)
        for to in ("f2", ">f8", "g", "i1", "u8", "?", "O", "U")
    ),
    lambda array: array.T,
    lambda array: array[None],
    lambda array: array.ravel()[::-1].reshape(array.shape),
    lambda array: np.atleast_1d(array)[:-1],
    lambda array: np.atleast_1d(array)[:0],
    lambda array: np.repeat(array, 2).reshape(*array.shape, 2)[..., 0],
    lambda array: np.broadcast_to(np.atleast_1d(array)[:1], array.shape or 1),
    lambda array: np.ma.masked_less(array, 0),
    lambda array: array.tolist(),
]


@dataclasses.dataclass
class Unmade:
    """A value whose constructor is part of the call, so that its arguments can be spoiled too."""

    kind: type
    arguments: dict


def made(value):
    return value.kind(**value.arguments) if isinstance(value, Unmade) else value


def spoiled(value, which, how):
    """The value made odd in way number ``how``. ``which`` picks a part, if it has parts."""
    if isinstance(value, Unmade):
        return Unmade(value.kind, spoil_one(value.arguments, which, how))
    how %= len(SPOILERS) + len(ODD_VALUES)
    if how >= len(SPOILERS) or not isinstance(value, np.ndarray | tuple | float | int):
        return ODD_VALUES[how % len(ODD_VALUES)]
    with np.errstate(all="ignore"):
        return SPOILERS[how](np.asarray(value, float))


def spoil_one(arguments, which, how):
    if not arguments:
        return arguments
    which, place = divmod(which, len(arguments))
    name = list(arguments)[place]
    return {**arguments, name: spoiled(arguments[name], which, how)}


def _mesh(shape, offset, degrees):
    mesh = shape.rotated((1, 0.3, 0), degrees).translated(offset)
    return Unmade(SimpleNamespace, {"vertices": mesh.vertices, "faces": mesh.faces, "uv": mesh.uv})


def _soup(seed):
    """Slivers, repeated corners, unused vertices and edges with any number of faces."""
    random = np.random.default_rng(seed)
    return ms.Mesh(random.integers(-2, 3, (9, 3)) * 0.04, random.integers(0, 8, (1 + seed % 12, 3)))


def unmade(kind, **arguments):
    return st.fixed_dictionaries(arguments).map(lambda given: Unmade(kind, given))


def one_of(*values):
    return st.sampled_from(values)


numbers = st.integers(0, 999)
spoiling = st.one_of(st.none(), st.tuples(numbers, numbers))
coordinates = st.integers(-20, 20).map(lambda centimetres: centimetres / 100)
points = st.tuples(coordinates, coordinates, coordinates)
directions = one_of((0, 0, 1), (1, 0, 0), (1, 2, 3), (0, -1, 0))
sizes = one_of(0.05, 0.002, 0.2)
frictions = one_of(0.5, 0, 2)
poses = st.builds(pose, points, one_of(0, 0.01, 1, 1e6))
counts = st.integers(2, 6)
shapes = st.one_of(
    st.builds(ms.grid, counts, counts, st.just((0.3, 0.2))),
    st.just(ms.box((0.1, 0.2, 0.1))),
    st.just(ms.torus(0.1, 0.04, 6, 4)),
    numbers.map(_soup),
)
meshes = st.builds(_mesh, shapes, points, one_of(0, 90, 25))
fabrics = st.one_of(
    st.sampled_from(list(ms.FABRICS)),
    unmade(
        ms.Fabric,
        density=one_of(0.2, 1e-4, 50),
        stretch_stiffness=one_of(100, math.inf, (1, 1e4)),
        shear_stiffness=one_of(30, 0, math.inf),
        bend_stiffness=one_of(3e-6, 0, (0, 1e-3)),
        thickness=one_of(0.001, 1e-6, 0.1),
        compression_stiffness=one_of(2e4, 1, 1e12),
        friction=frictions,
        damping=one_of(0, 0.002, 1),
        strength=one_of(0.01, math.inf, (1, 20)),
    ),
    unmade(ms.Springs, density=one_of(0.2), stiffness=one_of(math.inf, 5), thickness=sizes),
)
winds = st.none() | unmade(
    ms.Wind,
    mean=directions,
    swing=directions,
    period=one_of(2, 0.01),
    turbulence=one_of(0, 5),
    seed=numbers,
)
