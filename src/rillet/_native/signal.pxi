# The signal front end. Samples come as doubles, and are rounded to the floats that a device has.

from libc.string cimport memset


def signal_bytes(uint16_t channels, uint16_t window, uint16_t hop, bint compact):
    cdef rillet_signal_config config = rillet_signal_config(channels, window, hop, compact)
    return rillet_signal_bytes(&config)


cdef inline float narrow_sample(double value) noexcept nogil:
    return <float>value if -FLT_MAX <= value <= FLT_MAX else NAN


cdef class Ring:
    cdef rillet_signal_config config
    cdef rillet_signal signal
    cdef float[::1] buffer, sample
    cdef size_t width, lasting_bytes

    def __cinit__(self, uint16_t channels, uint16_t window, uint16_t hop, bint compact):
        self.config = rillet_signal_config(channels, window, hop, compact)
        self.buffer = np.empty(rillet_signal_bytes(&self.config) // sizeof(float), np.float32)
        self.sample = np.empty(channels, np.float32)
        self.width = rillet_signal_features(&self.config)
        check(rillet_signal_start(&self.signal, &self.config, &self.buffer[0], self.buffer.nbytes))
        self.lasting_bytes = <char *>self.signal.scratch - <char *>&self.buffer[0]

    cdef bint take(self) noexcept nogil:
        return rillet_signal_push(&self.signal, &self.sample[0], self.config.channels,
                                  RILLET_NO_LABEL) == RILLET_WINDOW_READY

    def push(self, list values):
        cdef size_t j
        if len(values) != self.config.channels:
            raise ValueError("The sample has the wrong number of values.")
        for j in range(self.config.channels):
            self.sample[j] = narrow_sample(values[j])
        return [self.signal.features[j] for j in range(self.width)] if self.take() else None

    def push_many(self, const double[:, ::1] samples, const uint8_t[::1] starts):
        cdef Py_ssize_t i, found = 0, most = samples.shape[0] // self.config.hop + 1
        cdef size_t j
        if samples.shape[1] != self.config.channels or starts.shape[0] != samples.shape[0]:
            raise ValueError("The samples have the wrong shape.")
        ends, rows = np.empty(most, np.intp), np.empty((most, self.width))
        cdef Py_ssize_t[::1] end_of = ends
        cdef double[:, ::1] row_of = rows
        with nogil:
            for i in range(samples.shape[0]):
                if starts[i]:
                    memset(&self.buffer[0], 0, self.lasting_bytes)
                for j in range(self.config.channels):
                    self.sample[j] = narrow_sample(samples[i, j])
                if self.take():
                    for j in range(self.width):
                        row_of[found, j] = self.signal.features[j]
                    end_of[found] = i
                    found += 1
        return ends[:found], rows[:found]

    def known_answer(self):
        return rillet_signal_known_answer(&self.signal, &self.sample[0])

    def state(self):
        return (<const char *>&self.buffer[0])[:self.lasting_bytes]

    def restore(self, bytes state):
        if <size_t>len(state) != self.lasting_bytes:
            raise DamagedModel("its front end's samples have another length")
        memcpy(&self.buffer[0], <const char *>state, self.lasting_bytes)
