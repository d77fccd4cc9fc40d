"""The fastest build of the core that this processor can run. All builds learn the same bytes.

Each is an extension module made from core.pyx, and the one chosen takes this module's place.
"""

import sys

try:
    import rillet._native.avx2 as build
except ImportError:  # It is built only for x86-64, and refuses a processor without AVX2.
    import rillet._native.baseline as build

sys.modules[__name__] = build
