"""CSV and ARFF files, and pipes. Importing this loads PyArrow."""

from rillet.streams.files.source import FileSource

__all__ = ["FileSource"]
