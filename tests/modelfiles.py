"""Model files taken apart and put together from their documented format alone."""

import json
import struct
import zlib

HEAD = struct.Struct("<8sIIQ")


def take_apart(path):
    content = path.read_bytes()
    _, _, image_bytes, metadata_bytes = HEAD.unpack_from(content)
    start = HEAD.size + metadata_bytes
    return json.loads(content[HEAD.size : start]), bytearray(content[start : start + image_bytes])


def put_together(path, metadata, image, version=1):
    """Write a file whose checksum is valid, whatever it holds."""
    text = metadata if isinstance(metadata, bytes) else json.dumps(metadata).encode()
    content = HEAD.pack(b"\x89RILLET\n", version, len(image), len(text)) + text + image
    path.write_bytes(content + struct.pack("<I", zlib.crc32(content)))


def facts(model):
    """All that can be seen of a model."""
    names = ("options", "seed", "on_full", "schema", "classes", "frozen", "budget_events")
    counts = ("rows_learned", "rows_refused", "rows_read", "exhausted_at_row", "user_data")
    seen = {name: getattr(model, name) for name in names + counts}
    return type(model), seen, model.resource_usage(), model.state_bytes()
