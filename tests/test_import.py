import subprocess
import sys

LIST_MODULES = (
    "import sys; before = set(sys.modules); import rillet; print(*set(sys.modules) - before)"
)


def test_importing_loads_only_numpy():
    names = subprocess.check_output([sys.executable, "-c", LIST_MODULES], text=True).split()
    packages = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    assert {name for name in packages if "cython" not in name} == {"numpy", "rillet"}
