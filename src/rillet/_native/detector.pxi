# The drift detector. It keeps the GIL, so threads take turns value by value.

from cpython.exc cimport PyErr_CheckSignals

cdef extern from "stats/detector.h":
    ctypedef struct rl_detector:
        uint64_t detections
        bint changed

    ctypedef struct rl_detector_window:
        uint32_t width
        double mean, variance

    c_bool rl_detector_add(rl_detector *detector, double value, float confidence)
    void rl_detector_read(const rl_detector *detector, rl_detector_window *found)
    c_bool rl_detector_is_valid(const rl_detector *detector)

cdef Py_ssize_t VALUES_BETWEEN_SIGNALS = 1 << 16


cdef class Detector:
    cdef rl_detector detector
    cdef float confidence

    def __cinit__(self, float confidence, bytes state=None):
        self.confidence = confidence
        if state is not None:
            if len(state) == sizeof(rl_detector):
                memcpy(&self.detector, <const char *>state, sizeof(rl_detector))
            if len(state) != sizeof(rl_detector) or not rl_detector_is_valid(&self.detector):
                raise RilletError(
                    "The pickled detector is damaged, or from another release. Start a new one."
                )

    def add(self, double value):
        return rl_detector_add(&self.detector, value, self.confidence)

    def add_many(self, const double[:] values):
        cdef Py_ssize_t i
        cdef list changes = []
        for i in range(values.shape[0]):
            if i % VALUES_BETWEEN_SIGNALS == 0:
                PyErr_CheckSignals()
            if rl_detector_add(&self.detector, values[i], self.confidence):
                changes.append(i)
        return changes

    @property
    def changed(self):
        return self.detector.changed

    @property
    def detections(self):
        return self.detector.detections

    def window(self):
        cdef rl_detector_window found
        rl_detector_read(&self.detector, &found)
        return found

    def state(self):
        return (<const char *>&self.detector)[:sizeof(rl_detector)]
