"""An NVIDIA GPU's own energy counter."""

import importlib
from types import ModuleType


class Gpu:
    def __init__(self, nvml: ModuleType, uuid: str) -> None:
        self._nvml = nvml
        self._handle = nvml.nvmlDeviceGetHandleByUUID(uuid)

    @classmethod
    def find(cls, device: str) -> "Gpu | None":
        """None without NVML, or for a card too old to count."""
        if not device.startswith("cuda"):
            return None
        try:
            nvml = importlib.import_module("pynvml")
        except ImportError:
            return None
        try:
            nvml.nvmlInit()
            gpu = cls(nvml, _uuid(device))
            gpu.joules()
        except nvml.NVMLError:
            return None
        return gpu

    def joules(self) -> float:
        """Since the driver started."""
        return int(self._nvml.nvmlDeviceGetTotalEnergyConsumption(self._handle)) / 1000

    def is_shared(self) -> bool:
        # They are counted, because a container knows its process by another number.
        try:
            return len(self._nvml.nvmlDeviceGetComputeRunningProcesses(self._handle)) > 1
        except self._nvml.NVMLError:
            return True


def _uuid(device: str) -> str:
    """CUDA and NVML may number the cards differently."""
    import torch

    return f"GPU-{torch.cuda.get_device_properties(device).uuid}"
