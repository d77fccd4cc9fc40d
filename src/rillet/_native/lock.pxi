# A model's lock. It is compiled so that no signal handler can run between its steps.

from cpython.pythread cimport PyThread_get_thread_ident

from threading import Lock, RLock


cdef class ModelLock:
    cdef object acquire, release, next_in_line
    cdef long holder
    cdef Py_ssize_t depth, waiting

    def __cinit__(self):
        lock = Lock()
        self.acquire, self.release, self.next_in_line = lock.acquire, lock.release, RLock()

    cdef bint is_inside(self) noexcept:
        return self.depth > 0 and self.holder == PyThread_get_thread_ident()

    def to_change(self):
        if self.is_inside():
            raise RilletError(
                "The model was changed from inside one of its own calls, as a signal handler may "
                "do. Set a flag there, and act on it when the first call has returned."
            )
        return self

    def __enter__(self):
        if not self.is_inside():
            if self.waiting or not self.acquire(False):
                self.wait()
            self.holder = PyThread_get_thread_ident()
        self.depth += 1

    cdef wait(self):
        self.waiting += 1
        try:
            # With one lock alone, a thread that learns in a loop would starve one that saves.
            with self.next_in_line:
                self.acquire()
        finally:
            self.waiting -= 1

    def __exit__(self, kind, error, traceback):
        self.depth -= 1
        if self.depth == 0:
            self.release()
