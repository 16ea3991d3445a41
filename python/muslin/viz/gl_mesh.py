"""One part's data on the graphics card, sent again only where it changes."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import Floats, Indices
from ..normals import vertex_normals
from ..torn import TornEdge
from .stage import Part
from .torn_border import TornBorder, torn_border

_TEXTURE_COLUMNS = 2048


def send(buffer: Any, values: ArrayLike) -> None:
    data = np.ascontiguousarray(values, np.float32)
    buffer.orphan(data.nbytes)
    buffer.write(data)


class GlMesh:
    """Made for one array of faces. Positions are sent relative to ``origin``, to stay precise."""

    def __init__(self, context: Any, part: Part, torn_edge: TornEdge | None) -> None:
        self._context = context
        self._arrays: dict[int, Any] = {}
        self._corners = part.faces.ravel().astype(np.intp)
        self._vertices: Floats | None = None
        self._lines: Indices | None = None
        self._made_for = self._identity(part, torn_edge)
        self.origin: Floats = np.zeros(3)
        self.border: TornBorder | None = None
        self.border_texture: Any = None

        fixed = np.zeros((len(part.faces), 3, 7), np.float32)
        if part.uv is not None:
            fixed[..., :2] = part.uv
        torn = part.cloth is not None and len(part.cloth.structure.torn_edges)
        if part.cloth is not None and torn and (torn_edge is None or torn_edge.width):
            self.border = torn_border(part.cloth.structure, torn_edge)
            fixed[..., 2:5], fixed[..., 5:] = (
                self.border.rest[part.faces],
                self.border.ranges[:, None],
            )
            ends = self.border.ends.reshape(-1, 3).astype(np.float32)
            rows = len(ends) // _TEXTURE_COLUMNS + 1
            texels = np.resize(ends, (rows, _TEXTURE_COLUMNS, 3))
            self.border_texture = context.texture((_TEXTURE_COLUMNS, rows), 3, texels, dtype="f4")
        self._fixed = context.buffer(fixed)
        self._moving = context.buffer(reserve=24 * len(self._corners), dynamic=True)
        self._values = context.buffer(np.zeros(len(self._corners), np.float32), dynamic=True)

    @staticmethod
    def _identity(part: Part, torn_edge: TornEdge | None) -> tuple[Any, ...]:
        springs = None if part.cloth is None else part.cloth.structure.springs
        return part.faces, part.uv, springs, torn_edge

    def is_for(self, part: Part, torn_edge: TornEdge | None) -> bool:
        return all(map(operator.is_, self._made_for, self._identity(part, torn_edge)))

    def send_shape(self, part: Part) -> None:
        if part.vertices is not self._vertices:
            self._vertices = part.vertices
            self.origin = part.vertices[0] if part.kind == "cloth" else part.vertices.mean(axis=0)
            columns = np.empty((6, len(part.vertices)), np.float32)
            # NumPy is slow along rows of three.
            np.subtract(part.vertices.T, self.origin[:, None], out=columns[:3], order="C")
            columns[3:] = vertex_normals(part.vertices, part.faces).T
            send(self._moving, np.ascontiguousarray(columns.T).take(self._corners, axis=0))

    def send_values(self, values: NDArray[Any]) -> None:
        """(m, 3) for the colour map."""
        send(self._values, values)

    def lines(self, part: Part) -> Indices:
        if self._lines is None:
            self._lines = part.lines()
        return self._lines

    def draw(self, program: Any) -> None:
        if program.glo not in self._arrays:
            content = [
                (self._moving, "3f 3f", "position", "normal"),
                (self._values, "1f", "value"),
                (self._fixed, "2f 3f 2f", "uv", "rest", "edges"),
            ]
            # A pass that does not use an attribute has no place for it.
            self._arrays[program.glo] = self._context.vertex_array(
                program, content, skip_errors=True
            )
        self._arrays[program.glo].render(vertices=len(self._corners))

    def release(self) -> None:
        for item in (*self._arrays.values(), self._fixed, self._moving, self._values):
            item.release()
        if self.border_texture is not None:
            self.border_texture.release()
