"""Each target is a function of bytes and a scratch folder, and one that makes its seeds."""

import warnings
from importlib import import_module

from rillet import RilletWarning

# The module is imported only for its own target, since a study's needs SciPy and Matplotlib.
TARGETS = {
    "csv": ("texts", "read_text", "csv_seeds"),
    "jsonl": ("texts", "read_text", "json_seeds"),
    "arff": ("texts", "read_text", "arff_seeds"),
    "packed": ("packed", "read_packed", "seeds"),
    "models": ("models", "read_model", "seeds"),
    "migrations": ("migrations", "read_old_model", "seeds"),
    "waiting": ("waiting", "read_feed", "seeds"),
    "settings": ("settings", "read_setting", "seeds"),
}


class Target:
    def __init__(self, name):
        module, *functions = TARGETS[name]
        self._read, self.seeds = (getattr(import_module(f"fuzz.{module}"), f) for f in functions)

    def run(self, data, folder):
        """Raises for any error or warning that is not rillet's own, and for a broken promise."""
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", category=RilletWarning)
            warnings.filterwarnings("ignore", module=r"openpyxl\.")  # As its reader does.
            self._read(data, folder)
