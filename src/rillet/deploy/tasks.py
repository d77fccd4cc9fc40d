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
    """

    name: str
    kind: str
    sketch: str
    compared: Want


DEVICE_TASKS = {
    task.name: task
    for task in (
        DeviceTask("classification", "classifier", "KeepLearning", Want.PROBABILITIES),
        DeviceTask("anomaly", "detector", "Commission", Want.FEATURE_SHARES),
    )
}
