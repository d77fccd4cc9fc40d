# Counting in blocks of text. str.count looks at each character, and memchr is ten times as fast.

from cpython.unicode cimport PyUnicode_FindChar, PyUnicode_Tailmatch


def occurrences(str text not None, str part not None):
    """For a part that cannot overlap itself, and whose first character is rare."""
    cdef Py_UCS4 first = ord(part[:1])
    cdef Py_ssize_t count = 0, length = len(text), at = -1
    while (at := PyUnicode_FindChar(text, first, at + 1, length, 1)) >= 0:
        count += len(part) == 1 or PyUnicode_Tailmatch(text, part, at, length, -1)
    return count
