# Predicting a batch on several cores. The threads last for one call, in which no bytecode runs, so
# none is left behind by an interrupt or missing after a fork.

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)

# In ticks. The rows that one thread gets through in the first are what each takes at a time.
cdef uint64_t TICKS_ALONE = 1 << 19, TICKS_TOGETHER = 1 << 27
# With fewer turns than this, a thread would not repay its start.
cdef Py_ssize_t TURNS_PER_THREAD = 3
# Padding, so that no two threads write to one line of the cache.
cdef Py_ssize_t LINE_BYTES = 128


@cython.final
cdef class Team:
    """Hands out a job's rows in order, so that all before ``next`` are done at the end."""

    cdef Core core
    cdef Job job
    cdef PyThread_type_lock turn
    cdef Py_ssize_t next, stop, rows_per_turn
    cdef int32_t classes
    cdef uint64_t began
    cdef rillet_status status

    def __cinit__(self, Core core, Job job, Py_ssize_t start, Py_ssize_t stop,
                  Py_ssize_t rows_per_turn):
        self.core, self.job, self.classes = core, job, core.read_usage().classes
        self.next, self.stop, self.rows_per_turn = start, stop, rows_per_turn
        self.turn = new_lock()

    def __dealloc__(self):
        free_lock(self.turn)

    cdef Py_ssize_t run(self, Py_ssize_t threads) except -1:
        """For a while. Gives the first row that is still to do."""
        cdef list members = [Member(self) for _ in range(threads)]
        cdef Member member, own = members.pop()
        self.core.model()
        self.core.busy, self.began = True, clock_ticks()
        for member in members:
            PyThread_acquire_lock(member.at_work, WAIT_LOCK)
            if PyThread_start_new_thread(help_out, <void *>member) == -1:
                PyThread_release_lock(member.at_work)  # The others take its rows.
        with nogil:
            self.work(&own.space)
        for member in members:
            with nogil:
                PyThread_acquire_lock(member.at_work, WAIT_LOCK)
                PyThread_release_lock(member.at_work)
            self.job.helpers_cpu_ns += member.cpu_ns
        self.core.busy = False
        check(self.status)
        return self.next

    cdef void work(self, Workspace *space) noexcept nogil:
        cdef Py_ssize_t start = 0, stop = 0
        cdef rillet_status status = RILLET_OK
        while True:
            PyThread_acquire_lock(self.turn, WAIT_LOCK)
            if start < stop or status < 0:  # An error, or a name without a code.
                self.status, self.stop = min(self.status, status), min(self.stop, start)
            start = stop = self.next = min(self.next, self.stop)
            if self.status >= 0 and clock_ticks() - self.began < TICKS_TOGETHER:
                stop = self.next = min(start + self.rows_per_turn, self.stop)
            PyThread_release_lock(self.turn)
            if start == stop:
                return
            status = run_rows(self.core, self.job, space, &start, stop, self.classes, False,
                              UINT64_MAX)


@cython.final
cdef class Member:
    """One thread's memory."""

    cdef Team team
    cdef rillet_model model
    cdef Workspace space
    cdef PyThread_type_lock at_work
    cdef uint64_t cpu_ns
    cdef double[::1] row
    cdef uint8_t[::1] scratch, image

    def __cinit__(self, Team team):
        cdef Core core = team.core
        self.team, self.at_work = team, new_lock()
        self.row = np.empty(core.room + LINE_BYTES // sizeof(double))
        self.scratch = np.empty(RILLET_SCRATCH_BYTES(core.features, team.classes) + LINE_BYTES,
                                np.uint8)
        self.model = core.host.model
        self.space = Workspace(&self.model, &self.row[0], &self.scratch[0], len(self.scratch))
        if team.job.novelty is not None:  # Of doubles, that needs the scratch inside an image.
            self.image = bytearray(core.image())
            self.model.buffer = &self.image[0]

    def __dealloc__(self):
        free_lock(self.at_work)


cdef void help_out(void *member) noexcept nogil:
    cdef uint64_t began = clock_thread_nanoseconds()
    (<Member>member).team.work(&(<Member>member).space)
    (<Member>member).cpu_ns = clock_thread_nanoseconds() - began
    PyThread_release_lock((<Member>member).at_work)


cdef PyThread_type_lock new_lock() except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock == NULL:
        raise MemoryError
    return lock


cdef void free_lock(PyThread_type_lock lock) noexcept:
    if lock != NULL:
        PyThread_free_lock(lock)
