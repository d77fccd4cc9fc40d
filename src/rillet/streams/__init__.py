"""Files, tables in memory and generated streams, as batches."""

from rillet.streams.named import CATALOGUE
from rillet.streams.reader import Drift
from rillet.streams.stream import Stream, open_stream

__all__ = ["CATALOGUE", "Drift", "Stream", "open_stream"]
