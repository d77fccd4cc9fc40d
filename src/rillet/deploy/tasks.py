"""What differs between the tasks on a device."""

from dataclasses import dataclass

from rillet.running.runner import Want


@dataclass(frozen=True)
class DeviceTask:
    """A task's part in an export and an emulation.

    Attributes
    ----------
    name
        As ``--task`` takes it. Its templates are in the folder of that name.
    kind
        What its models are called. That also names its MicroPython type and that type's file.
    sketch
        The name of its Arduino example.
    compared
        What the host must give, beyond its predictions, to be compared with a board.
    has_values
        Whether its targets are numbers, and not labels.
    """

    name: str
    kind: str
    sketch: str
    compared: Want
    has_values: bool = False

    @property
    def learn(self) -> str:
        """The function of rillet.h that teaches it."""
        return "rillet_learn_value" if self.has_values else "rillet_learn"


DEVICE_TASKS = {
    task.name: task
    for task in (
        DeviceTask("classification", "classifier", "KeepLearning", Want.PROBABILITIES),
        DeviceTask("regression", "regressor", "KeepLearning", Want.NOTHING, has_values=True),
        DeviceTask("anomaly", "detector", "Commission", Want.FEATURE_SHARES),
    )
}
