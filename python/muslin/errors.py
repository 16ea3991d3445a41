"""What a step raises and warns."""


class SimulationError(RuntimeError):
    """A step could not be completed. The scene is as it was at the start of that step."""


class SimulationWarning(RuntimeWarning):
    """The scene runs, but something in it is probably not what was meant."""
