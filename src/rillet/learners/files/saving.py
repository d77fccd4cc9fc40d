"""From a snapshot to a file."""

import errno
import os
import warnings

from rillet.errors import RilletWarning
from rillet.learners.files import container, metadata
from rillet.learners.files.paths import FilePath, naming
from rillet.learners.files.replacing import replace_file
from rillet.learners.snapshot import Snapshot


def write_model(path: FilePath, snapshot: Snapshot, notes: metadata.Notes) -> None:
    altered: set[str] = set()
    with naming(path, "written", "Nothing was replaced. Mend that, or name another file.") as file:
        if os.fspath(path).endswith((os.sep, "/", "/.")):  # Path drops these endings.
            raise OSError(errno.EISDIR, "It names a folder")
        encoded = metadata.encode(snapshot, notes, altered)
        replace_file(file, container.pack(encoded, snapshot.image))
    if altered:
        warnings.warn(
            f"{path}: a model file cannot hold labels or categories of the type "
            f"{', '.join(sorted(altered))}, so they will load as plain values that match the "
            "same rows. To keep their type, pickle the model.",
            RilletWarning,
            stacklevel=3,
        )
