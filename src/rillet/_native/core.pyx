# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""One model of the C core, and the buffer that it lives in."""

from libc.float cimport FLT_MAX, FLT_MIN
from libc.math cimport NAN, isnan
from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy, memset

from .api cimport *

import numpy as np

from rillet.errors import BudgetError, DamagedModel, ModelFileError, RilletError

LIMITS = {
    "MAX_FEATURES": RILLET_MAX_FEATURES,
    "MAX_CLASSES": RILLET_MAX_CLASSES,
    "MAX_BUDGET": RILLET_MAX_BUDGET,
    "MAX_TREES": RILLET_MAX_TREES,
    "UNBOUNDED_BRAID": RL_UNBOUNDED_BRAID,
    "MAX_WINDOW": RL_MAX_WINDOW,
    "LEAST_SLIDING_WINDOW": RL_LEAST_SLIDING_WINDOW,
    "MAX_BRANCH_LENGTH": RL_MAX_BRANCH_LENGTH,
    "MAX_LAMBDA": RL_MAX_LAMBDA,
    "LEAST_FALSE_ALARM_RATE": round(RL_LEAST_FALSE_ALARM_RATE, 9),
    "MOST_FALSE_ALARM_RATE": RL_MOST_FALSE_ALARM_RATE,
    "LEAST_COVERAGE": RL_LEAST_COVERAGE,
    "MOST_COVERAGE": round(RL_MOST_COVERAGE, 6),
    "NAMED_CATEGORIES": RILLET_NAMED_CATEGORIES,
    "CATEGORY_BUCKETS": RILLET_CATEGORY_BUCKETS,
    "STORAGE_UNIT": RILLET_STORAGE_UNIT,
    "MIN_SIGNAL_WINDOW": RILLET_SIGNAL_MIN_WINDOW,
    "MAX_SIGNAL_WINDOW": RILLET_SIGNAL_MAX_WINDOW,
    "MAX_CHANNELS": RILLET_SIGNAL_MAX_CHANNELS,
}

IMAGE_FAULTS = {
    RILLET_CORRUPT_IMAGE: "its image is not a sound model",
    RILLET_OTHER_CONFIG: "its image is of another learner, or has other options",
    RILLET_OTHER_FEATURES: "its image has other features, categories or classes",
    RILLET_BUDGET_TOO_SMALL: "its classes do not fit the budget",
}

# With a byte of scratch for this many of an image, checking it takes one pass.
cdef size_t IMAGE_BYTES_PER_MARK = 64


# The model comes first, so that the core's callback can find the budget.
cdef struct HostModel:
    rillet_model model
    uint32_t budget


cdef bint resize(rillet_model *model, uint32_t size) noexcept nogil:
    cdef void *buffer = realloc(model.buffer, size)
    if buffer != NULL:
        model.buffer = buffer
        model.capacity = size
    return buffer != NULL


cdef c_bool enlarge(rillet_model *model, uint32_t size) noexcept nogil:
    cdef uint64_t limit = min((<HostModel *>model).budget, RILLET_MAX_BUDGET)
    cdef uint64_t roomy = <uint64_t>size + size // 2
    return resize(model, <uint32_t>min(roomy, limit)) or resize(model, size)


cdef inline float narrow_weight(double weight) noexcept nogil:
    return 0 if weight == 0 else <float>min(max(weight, FLT_MIN), FLT_MAX)


cdef inline rillet_prediction asking(float *probabilities, size_t capacity) noexcept nogil:
    cdef rillet_prediction prediction
    memset(&prediction, 0, sizeof(prediction))
    prediction.probabilities, prediction.capacity = probabilities, capacity
    return prediction


cdef inline (double, double, double) estimate_of(const rillet_prediction *found) noexcept nogil:
    """A regressor's value and interval, with all their digits."""
    return (<double>found.value + found.rests[0], <double>found.low + found.rests[1],
            <double>found.high + found.rests[2])


cdef inline bint is_refused(int32_t label) noexcept nogil:
    return <uint32_t>label >= RILLET_MAX_CLASSES and <uint32_t>label != RILLET_NO_LABEL


cdef int check(rillet_status status) except -1:
    if status == RILLET_AT_LIMIT:
        raise BudgetError(
            f"The unbounded model has reached the limit of {RILLET_MAX_BUDGET:,} bytes. "
            "Give it a budget, and it will shed state instead."
        )
    if status == RILLET_NO_MEMORY:
        raise MemoryError("The model's buffer cannot be enlarged. Give it a lower budget.")
    if status < 0:
        raise ValueError(f"The core refused its arguments, with status {status}.")
    return 0


cdef class Config:
    cdef rillet_config config
    cdef const uint16_t[::1] categories

    def __cinit__(self, str learner, budget, bint freeze, uint32_t seed,
                  const uint16_t[::1] categories, uint16_t classes, bint closed_classes,
                  dict options, uint32_t schema_fingerprint):
        cdef dict unset = self.config.options
        self.categories = categories
        self.config.learner = find_learner(learner.encode())
        self.config.budget = RILLET_UNBOUNDED if budget is None else budget
        self.config.on_full = RILLET_FREEZE if freeze else RILLET_ADAPT
        self.config.seed = seed
        self.config.features = len(categories)
        self.config.categories = &categories[0]
        self.config.classes = classes
        self.config.closed_classes = closed_classes
        self.config.options = unset | options
        self.config.schema_fingerprint = schema_fingerprint

    def minimum_bytes(self):
        return rillet_minimum_bytes(&self.config)

    def known_answer(self):
        cdef Core core = Core(self)
        cdef float[::1] values = np.empty(self.config.features, np.float32)
        cdef uint32_t answer
        check(rillet_known_answer(&core.host.model, &self.config, &values[0], &answer))
        return answer

    def fields(self):
        return {
            "budget": self.config.budget,
            "freeze": self.config.on_full == RILLET_FREEZE,
            "seed": self.config.seed,
            "categories": list(self.categories),
            "classes": self.config.classes,
            "closed_classes": self.config.closed_classes,
            "options": self.config.options,
            "schema_fingerprint": self.config.schema_fingerprint,
        }


cdef class Core:
    cdef HostModel host
    cdef object borrowed
    cdef Py_ssize_t features, room
    cdef double *row  # With room for the most terms so far. A typed view would take 700 bytes.
    cdef memo memo
    cdef bint busy
    cdef public uint64_t rows_refused

    def __cinit__(self, Config config not None, uint8_t[::1] buffer=None, *, bytes image=None,
                  bint extending=False):
        self.features = config.config.features
        self.make_room(self.features)
        self.host.budget = config.config.budget
        if buffer is None:
            self.host.model.enlarge = enlarge
        else:
            self.borrowed = buffer
            self.host.model.buffer = &buffer[0]
            self.host.model.capacity = len(buffer)
        if image is None:
            check(rillet_init(&self.host.model, &config.config))
        else:
            self.adopt(config, image, extending)

    cdef adopt(self, Config config, bytes image, bint extending):
        cdef rillet_model *model = &self.host.model
        cdef rillet_status status = RILLET_CORRUPT_IMAGE
        cdef uint8_t[::1] marks = np.empty(len(image) // IMAGE_BYTES_PER_MARK + 1, np.uint8)
        if 0 < len(image) <= RILLET_MAX_BUDGET:
            if len(image) > model.capacity and (model.enlarge == NULL
                                                or not resize(model, len(image))):
                raise MemoryError("There is no room for the model's image.")
            memcpy(model.buffer, <const char *>image, len(image))
            adopting = rl_adopt_extending if extending else rillet_adopt
            status = adopting(model, &config.config, len(image), &marks[0], len(marks))
        if status == RILLET_OTHER_LAYOUT:
            raise ModelFileError(
                "its image is laid out for another release of rillet. "
                "Load it with the release that saved it."
            )
        if status != RILLET_OK:
            raise DamagedModel(IMAGE_FAULTS.get(status, "its options do not go together"))
        self.host.budget = self.read_usage().budget_bytes

    def __dealloc__(self):
        free(self.row)
        free(self.memo.values)
        if self.host.model.enlarge != NULL:
            free(self.host.model.buffer)

    cdef rillet_model *model(self) except NULL:
        """The model, unless a batch is running on it without the GIL."""
        if self.busy:
            raise RilletError("Another thread is using this model. Guard it with a lock.")
        return &self.host.model

    cdef make_room(self, Py_ssize_t length):
        cdef Py_ssize_t room = max(length, 2 * self.room)
        cdef double *row
        if length > self.room:
            if (row := <double *>realloc(self.row, room * sizeof(double))) == NULL:
                raise MemoryError("There is no room for the row.")
            self.row, self.room = row, room

    cdef const double *stage(self, list values) except NULL:
        cdef Py_ssize_t j
        self.model()
        self.make_room(len(values))
        for j in range(len(values)):
            self.row[j] = values[j]
        return self.row

    cdef inline int ask(self, const double *row, size_t length,
                        rillet_prediction *prediction) except -1:
        return check(predict_noting(self.model(), &self.memo, self.features, row, length,
                                    prediction))

    def predict(self, list values):
        cdef rillet_prediction prediction = asking(NULL, 0)
        cdef const double *row = self.stage(values)
        self.ask(row, len(values), &prediction)
        return -1 if prediction.label == RILLET_NO_LABEL else prediction.label

    def predict_proba(self, list values):
        cdef float probabilities[RILLET_MAX_CLASSES]
        cdef rillet_prediction prediction = asking(probabilities, RILLET_MAX_CLASSES)
        cdef const double *row = self.stage(values)
        self.ask(row, len(values), &prediction)
        if prediction.label == RILLET_NO_LABEL:
            return []
        return [probabilities[c] for c in range(self.read_usage().classes)]

    def score(self, list values, float[::1] shares=None):
        cdef rillet_prediction prediction = asking(NULL, 0)
        cdef const double *row = self.stage(values)
        if shares is not None:
            prediction.shares, prediction.capacity = &shares[0], len(shares)
        self.ask(row, len(values), &prediction)
        return prediction.score

    def estimate(self, list values):
        cdef rillet_prediction prediction = asking(NULL, 0)
        self.ask(self.stage(values), len(values), &prediction)
        return estimate_of(&prediction)

    def novelty(self, list values):
        cdef float novelty
        check(rillet_novelty_doubles(self.model(), self.stage(values), len(values), &novelty))
        return novelty

    def learn(self, list values, int32_t label, double weight, list names, tuple given):
        cdef const double *row = self.stage(values)
        cdef uint64_t before = self.read_usage().rows_learned if names else 0
        cdef rillet_status status = self.learn_row(row, len(values), label, weight, given[0],
                                                   given[1], NULL)
        self.keep_names(names, before)
        check(status)

    cdef rillet_status learn_row(self, const double *row, size_t length, int32_t label,
                                 double weight, double answer, double probability,
                                 rillet_prediction *prediction) noexcept nogil:
        """A row with an answer is late, and leaves the prediction as it is."""
        cdef rillet_model *model = &self.host.model
        cdef rillet_status status
        if is_refused(label):
            self.rows_refused += weight > 0
            return learn_recalling(model, &self.memo, self.features, row, length, 0, 0, prediction)
        if 0 <= answer < RILLET_MAX_CLASSES:
            self.memo.is_fresh = False
            status = rillet_learn_answered_doubles(model, row, length, label, narrow_weight(weight),
                                                   <uint16_t>answer, <float>probability)
        else:
            status = learn_recalling(model, &self.memo, self.features, row, length, label,
                                     narrow_weight(weight), prediction)
        self.rows_refused += status == RILLET_CLASS_REFUSED
        return status

    def learn_value(self, list values, double target, double weight, double low, double high,
                    list names):
        cdef const double *row = self.stage(values)
        cdef uint64_t before = self.read_usage().rows_learned if names else 0
        cdef rillet_status status = self.learn_target(row, target, weight, low, high, NULL)
        self.keep_names(names, before)
        check(status)

    cdef rillet_status learn_target(self, const double *row, double target, double weight,
                                    double low, double high,
                                    rillet_prediction *prediction) noexcept nogil:
        """A row with the ends of an interval is late, and leaves the prediction as it is."""
        if not isnan(low):
            self.memo.is_fresh = False
            return rillet_learn_late_doubles(&self.host.model, row, self.features, target,
                                             narrow_weight(weight), low, high)
        return learn_value_recalling(&self.host.model, &self.memo, self.features, row, target,
                                     narrow_weight(weight), prediction)

    cdef keep_names(self, list names, uint64_t rows_before):
        # No bytecode runs here, so an interrupt cannot part a learned row from its names.
        if names and self.read_usage().rows_learned != rows_before:
            for table, key, value in names:
                (<dict?>table)[key] = value

    def run(self, Job job not None, Py_ssize_t start, Py_ssize_t stop, list names=None, cores=None):
        cdef rillet_status status
        cdef bint resolved = names is not None
        cdef rillet_usage before = self.read_usage()
        cdef bint may_share = cores is not None and not job.learns
        cdef Py_ssize_t first = start, threads
        self.make_room(job.longest_row(self.features, start, stop))
        cdef Workspace space = Workspace(&self.host.model, self.row, NULL, 0)
        self.busy = True
        with nogil:
            status = run_rows(self, job, &space, &start, stop, before.classes, resolved,
                              TICKS_ALONE if may_share else TICKS_PER_VISIT)
        self.busy = False
        self.keep_names(names, before.rows_learned)
        check(status)
        if may_share and start > first:
            threads = (stop - start) // ((start - first) * TURNS_PER_THREAD)
            if threads > 1:
                return Team(self, job, start, stop, start - first).run(min(threads, cores()))
        return start

    def budget(self):
        cdef uint32_t size = self.read_usage().budget_bytes
        return None if size == RILLET_UNBOUNDED else size

    def least_budget(self):
        return rillet_least_budget(self.model())

    def set_budget(self, budget):
        cdef uint32_t size = RILLET_UNBOUNDED if budget is None else budget
        cdef rillet_model *model = self.model()
        cdef rillet_status status
        self.host.budget, self.memo.is_fresh = size, False
        status = rillet_set_budget(model, size)
        self.host.budget = self.read_usage().budget_bytes
        check(status)
        if model.enlarge != NULL and model.capacity > size:
            resize(model, size)

    cdef rillet_usage read_usage(self) except *:
        cdef rillet_usage usage
        rillet_get_usage(self.model(), &usage)
        return usage

    def usage(self):
        return self.read_usage()

    def events(self):
        cdef rillet_event event
        cdef list found = []
        while rillet_get_event(self.model(), len(found), &event):
            found.insert(0, event)
        return found

    def image(self):
        cdef rillet_model *model = self.model()
        return (<const char *>model.buffer)[:rillet_used_bytes(model)]

    def category_codes(self):
        return [category_codes(self.model(), j) for j in range(self.features)]

    def parts(self):
        cdef uint32_t sizes[PART_COUNT]
        measure_parts(self.model(), sizes)
        return {PART_NAMES[part].decode(): sizes[part] for part in range(PART_COUNT)}

    def nodes(self):
        cdef tree_node node
        cdef uint32_t root = tree_root(self.model())
        cdef list refs = [root] if root else [], found = []
        while len(found) < len(refs):
            node = read_node(self.model(), refs[len(found)])
            if node.children[0]:
                refs += [node.children[0], node.children[1]]
                node.children[0], node.children[1] = len(refs) - 2, len(refs) - 1
            found.append(node)
        return found


include "detector.pxi"
include "loop.pxi"
include "threads.pxi"
include "lock.pxi"
include "plain_rows.pxi"
include "signal.pxi"
include "terms.pxi"
include "matching.pxi"
include "text.pxi"
