"""Files, tables in memory and generated streams."""

from rillet.streams.catalogue import CATALOGUE
from rillet.streams.opening import open_stream
from rillet.streams.stream import Drift, Stream

__all__ = ["CATALOGUE", "Drift", "Stream", "open_stream"]
