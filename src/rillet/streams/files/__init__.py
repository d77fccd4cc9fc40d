"""Files and pipes in any of the formats. Importing this loads PyArrow."""

from rillet.streams.files.formats import open_file

__all__ = ["open_file"]
