"""A scene's contents, and the work of keeping the core's solver in step with them."""

import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from . import _core
from ._checks import Floats, Indices, frozen
from ._machine import thread_count
from ._records import ClothRecord, ColliderRecord, PinRecord, SeamRecord, Settings
from .errors import SimulationError, SimulationWarning
from .mesh import trusted_mesh


@dataclass
class Contents:
    """All of a scene that is not in the solver. Its values are immutable; its dicts are not."""

    settings: Settings
    next_id: int = 0
    steps: int = 0
    cloths: dict[int, ClothRecord] = field(default_factory=dict)
    colliders: dict[int, ColliderRecord] = field(default_factory=dict)
    pins: dict[int, PinRecord] = field(default_factory=dict)
    seams: dict[int, SeamRecord] = field(default_factory=dict)
    # What the solver's model was built from; it is built again when `stale`.
    stale: bool = False
    numbering: dict[int, Indices] = field(default_factory=dict)
    built_seams: dict[int, range] = field(default_factory=dict)
    torn_off: int = 0
    unplaced: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)
    """Positions and velocities that wait for the next model."""
    force_slots: dict[int, int] = field(default_factory=dict)
    warned_of_strain: bool = False

    def copy(self) -> "Contents":
        values = (getattr(self, each.name) for each in fields(self))
        return Contents(*(value.copy() if type(value) is dict else value for value in values))


class World:
    """Use it in a ``with`` block, which refuses a second thread."""

    def __init__(self, contents: Contents, solver: object | None = None) -> None:
        self.contents = contents
        self.solver = _core.new_solver() if solver is None else solver
        self._lock = threading.RLock()
        self._obstacles: dict[int, tuple[ColliderRecord, tuple[Any, ...]]] = {}
        self._slots: dict[int, int] = {}
        self._eventful = True
        self.unsent: set[str] = set()
        self.resend()

    def __enter__(self) -> "World":
        if not self._lock.acquire(False):
            raise RuntimeError("another thread is using this scene; give each thread its own")
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def resend(self) -> None:
        self.unsent = {"settings", "colliders", "pins"}

    def new_id(self) -> int:
        self.contents.next_id += 1
        return self.contents.next_id - 1

    def rebuild_later(self) -> None:
        self.contents.stale = True
        self.resend()

    def vertices(self, cloth: int, velocities: bool = False) -> Floats:
        """A cloth's positions or velocities."""
        if cloth in self.contents.unplaced:
            return self.contents.unplaced[cloth][velocities]
        return frozen(_core.read_vertices(self.solver, self.contents.numbering[cloth], velocities))

    def set_vertices(self, cloth: int, positions: Floats | None, velocities: Floats) -> None:
        if cloth in self.contents.unplaced:
            kept = self.vertices(cloth) if positions is None else positions
            self.contents.unplaced[cloth] = kept, velocities
        else:
            _core.write_vertices(self.solver, self.contents.numbering[cloth], positions, velocities)

    def remove(self, key: int) -> None:
        """Remove a cloth or a collider, and whatever depends on it."""
        contents = self.contents
        _core.forget_contacts(self.solver)
        contents.colliders.pop(key, None)
        contents.unplaced.pop(key, None)
        contents.stale |= contents.cloths.pop(key, None) is not None
        contents.seams = {k: seam for k, seam in contents.seams.items() if key not in seam.cloths}
        contents.pins = {k: pin for k, pin in contents.pins.items() if pin.cloth != key}
        for pin_key, pin in contents.pins.items():
            if pin.attachment and pin.attachment.collider == key:
                targets = frozen(self.vertices(pin.cloth)[pin.indices])
                contents.pins[pin_key] = replace(pin, targets=targets, attachment=None)
        self.resend()

    def cut(self, cloth: int, edges: Indices) -> None:
        """Part a cloth along these edges, in a model that is built for the purpose."""
        before = self.solver, self.contents.copy()
        try:
            self.build(tears=True)
            _core.cut_edges(self.solver, self.contents.numbering[cloth][edges])
            self.follow_tears()
        except BaseException:
            self.solver, self.contents = before
            raise
        self.rebuild_later()

    def build(self, tears: bool = False) -> None:
        """Compile the cloths into a new model, in a new solver, and carry the state over."""
        contents = self.contents
        numbering = {key: np.empty(c.vertex_count, np.int32) for key, c in contents.cloths.items()}
        counts = [len(index) for index in numbering.values()]
        first = dict(zip(numbering, np.cumsum([0, *counts]).tolist(), strict=False))
        seams = contents.seams.values()
        model = _core.build_model(
            tuple(cloth.for_core(numbering[key]) for key, cloth in contents.cloths.items()),
            _joined((c.kin() + first[key] for key, c in contents.cloths.items()), np.int32),
            _joined(
                (
                    np.column_stack([s.vertices + first[s.cloths[0]], s.edges + first[s.cloths[1]]])
                    for s in seams
                ),
                np.int32,
            ),
            _joined((np.column_stack([s.weights, s.speeds]) for s in seams), np.float64),
            tears,
        )
        solver = _core.new_solver()
        kept = (contents.built_seams[key] for key in contents.seams if key in contents.built_seams)
        _core.adopt_model(solver, model, self.solver, _joined(kept, np.int32))
        for key, index in numbering.items():
            _core.write_vertices(solver, index, self.vertices(key), self.vertices(key, True))
        ends = np.cumsum([0, *(len(seam.vertices) for seam in seams)]).tolist()
        built = dict(zip(contents.seams, map(range, ends, ends[1:]), strict=True))
        self.resend()
        self.solver, self.contents = (
            solver,
            replace(
                contents,
                stale=False,
                numbering=numbering,
                built_seams=built,
                torn_off=0,
                unplaced={},
            ),
        )

    def prepare(self) -> None:
        """Send the solver whatever has changed."""
        if not self.unsent:
            return
        if self.contents.stale:
            self.build()
        contents = self.contents
        if "settings" in self.unsent:
            numbers = contents.settings.numbers(thread_count(contents.settings.threads))
            pressures = np.array([cloth.pressure for cloth in contents.cloths.values()], float)
            _core.set_settings(self.solver, numbers, pressures)
        if "colliders" in self.unsent:
            known = self._obstacles
            self._obstacles = {
                key: known[key] if known.get(key, (0,))[0] is each else (each, each.for_core())
                for key, each in contents.colliders.items()
            }
            _core.set_obstacles(self.solver, tuple(sent for _, sent in self._obstacles.values()))
        self._slots = {key: slot for slot, key in enumerate(contents.colliders)}
        if "pins" in self.unsent:
            _core.set_pins(self.solver, [self._for_core(pin) for pin in contents.pins.values()])
        self._slots.update((key, slot) for slot, key in enumerate(contents.pins))
        self.unsent.clear()
        self._eventful = True

    def _for_core(self, pin: PinRecord) -> tuple[Indices, Floats, int]:
        vertices, targets = pin.held()
        carrier = self._slots[pin.attachment.collider] if pin.attachment else -1
        return self.contents.numbering[pin.cloth][vertices], targets, carrier

    def advance(self, seconds: float, settling: bool = False) -> int:
        """Step or settle, and return the core's notes."""
        self.prepare()
        try:
            outcome = _core.step(self.solver, seconds, settling)
        finally:
            self.catch_up()
        if outcome:
            self.report(outcome)
        return outcome

    def catch_up(self) -> None:
        """Bring the contents up to date with a step, which may or may not have been completed."""
        contents = self.contents
        _, steps, torn_off = _core.read_clock(self.solver)
        if steps == contents.steps:
            self.resend()
            return
        contents.steps = steps
        if self._eventful:
            contents.force_slots = self._slots
            for key, collider in contents.colliders.items():
                if collider.moves:
                    contents.colliders[key] = arrived(collider)
                    self.unsent.add("colliders")
            self._eventful = False
        if torn_off != contents.torn_off:
            self.follow_tears()

    def follow_tears(self) -> None:
        """Append the vertices that the core has torn off, and take its faces."""
        contents = self.contents
        parents = _core.read_parents(self.solver)[contents.torn_off :]
        count = sum(len(index) for index in contents.numbering.values())
        owner, local = np.empty((2, count + len(parents)), np.int32)
        for key, index in contents.numbering.items():
            owner[index], local[index] = key, np.arange(len(index))
        fresh: dict[int, list[tuple[int, int]]] = {}
        for vertex, parent in enumerate(parents.tolist(), count):
            key = owner[vertex] = int(owner[parent])
            local[vertex] = len(contents.numbering[key]) + len(fresh.setdefault(key, []))
            fresh[key].append((vertex, local[parent]))
        for key, pairs in fresh.items():
            cloth, (added, sources) = contents.cloths[key], np.array(pairs, np.int32).T
            faces = _core.read_faces(self.solver, list(contents.numbering).index(key), False)
            contents.numbering[key] = np.concatenate([contents.numbering[key], added])
            contents.cloths[key] = replace(
                cloth,
                faces=frozen(local.take(faces)),
                parents=np.concatenate([cloth.parents, sources]),
            )
            for pin_key, pin in contents.pins.items():
                if pin.cloth == key:
                    contents.pins[pin_key] = _with_copies(pin, cloth.vertex_count, sources)
        contents.torn_off += len(parents)
        self.unsent.add("pins")

    def report(self, outcome: int, stacklevel: int = 4) -> None:
        """Raise or warn, as a step's outcome asks."""
        if outcome == _core.STATUS_NO_MEMORY:
            raise MemoryError("the step ran out of memory; the scene is as it was before it")
        if outcome == _core.STATUS_TOO_MANY_SUBSTEPS:
            slot, rate = _core.read_failure(self.solver)
            key = list(self.contents.cloths)[slot]
            raise SimulationError(
                f"cloth {key}, which is {np.ptp(self.vertices(key), axis=0).max():.3g} m across, "
                f"would need {rate:.2g} substeps a second. If the mesh is not in metres, scale it; "
                "otherwise use a coarser mesh, a smaller bend_stiffness or a larger "
                "strain_tolerance"
            )
        if outcome == _core.STATUS_NOT_FINITE:
            raise SimulationError(
                "the cloth's motion grew without bound; look for a speed, a pressure or a move "
                "that is far too large"
            )
        if outcome & _core.NOTE_CROSSED:
            count = _core.read_stats(self.solver)[0][7]
            warnings.warn(
                f"the cloth starts with {count} crossings, of itself or of colliders; "
                "those parts are drawn apart gently and the rest collides as usual",
                SimulationWarning,
                stacklevel=stacklevel,
            )
        if outcome & _core.NOTE_STRAINED and not self.contents.warned_of_strain:
            self.contents.warned_of_strain = True
            warnings.warn(
                "no number of substeps meets strain_tolerance: pins or colliders are pulling the "
                "cloth further than it can stretch; see scene.stats.strain_error",
                SimulationWarning,
                stacklevel=stacklevel,
            )


def arrived(collider: ColliderRecord) -> ColliderRecord:
    """The collider at the end of its move."""
    (before, after), pose = collider.vertices, collider.poses[1]
    shape = collider.shape
    if before is not after:
        shape = trusted_mesh(after, shape.faces, shape.uv)
    return replace(collider, shape=shape, vertices=(after, after), poses=(pose, pose))


def _with_copies(pin: PinRecord, first: int, parents: Indices) -> PinRecord:
    rows = {vertex: row for row, vertex in enumerate(pin.indices.tolist())}
    rows.update(pin.copies.tolist())
    copies = pin.copies.tolist()
    for vertex, parent in enumerate(parents.tolist(), first):
        if parent in rows:
            rows[vertex] = rows[parent]
            copies.append([vertex, rows[parent]])
    return replace(pin, copies=np.array(copies, np.int32).reshape(-1, 2))


def _joined(parts: Iterable[Any], dtype: type) -> Any:
    return np.concatenate([np.empty(0, dtype), *(np.asarray(p, dtype).ravel() for p in parts)])
