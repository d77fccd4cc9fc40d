# The loop over a batch of rows, which runs without the GIL.

# The loop returns after about this many ticks, so that Python can notice a signal.
cdef uint64_t TICKS_PER_VISIT = 1 << 25
# Predicting apart from learning takes a second descent, so only one row in so many is timed so.
cdef Py_ssize_t ROWS_PER_SPLIT = 16


cdef struct Workspace:
    rillet_model *model
    double *row
    void *scratch  # If NULL, the model's own.
    size_t scratch_bytes


cdef inline rillet_status predict_in(Workspace *space, const double *row, size_t length,
                                     rillet_prediction *prediction) noexcept nogil:
    if space.scratch == NULL:
        return rillet_predict_doubles(space.model, row, length, prediction)
    return rillet_predict_image_doubles(space.model.learner, space.model.buffer, row, length,
                                        prediction, space.scratch, space.scratch_bytes)


cdef class Job:
    cdef const double[:, ::1] values
    cdef const int32_t[::1] columns
    cdef const int64_t[::1] code_starts
    cdef const double[::1] codes
    cdef const double[::1] terms
    cdef const int64_t[::1] term_starts
    cdef Py_ssize_t most_terms
    cdef const int32_t[::1] unplaced
    cdef const int32_t[::1] labels
    cdef const int32_t[::1] label_codes
    cdef const double[::1] weights
    cdef const double[::1] targets
    cdef const double[:, ::1] given_before
    cdef double[:, ::1] given
    cdef const int64_t[::1] answered_at
    cdef int32_t[::1] predictions
    cdef double[::1] estimates
    cdef double[:, ::1] intervals
    cdef float[:, ::1] probabilities
    cdef float[::1] truth_probability
    cdef float[::1] scores
    cdef float[:, ::1] feature_shares
    cdef float[::1] novelty
    cdef float[::1] nanoseconds
    cdef float[::1] predicting_ns
    cdef int64_t[::1] used_bytes
    cdef uint8_t[::1] ran_full
    cdef double[:, ::1] inputs
    cdef bint learns
    cdef Job tested
    cdef readonly uint64_t helpers_cpu_ns  # Of any threads beside the caller's.

    def __cinit__(self, *, values, columns, code_starts, codes, terms, unplaced, labels,
                  label_codes, weights, targets, late, bint learns, outcome, Job tested):
        self.values = values
        self.columns = columns
        self.code_starts = code_starts
        self.codes = codes
        self.terms = terms and terms.values
        self.term_starts = terms and terms.starts
        self.most_terms = terms.most if terms else 0
        self.unplaced = unplaced
        self.labels = labels
        self.label_codes = label_codes
        self.weights = weights
        self.targets = targets
        self.given_before = late and late.given
        self.given = outcome.given
        self.answered_at = late and late.answered_at
        self.intervals = outcome.intervals
        if outcome.intervals is None:
            self.predictions, self.estimates = outcome.predictions.values, None
        else:
            self.predictions, self.estimates = None, outcome.predictions.values
        self.truth_probability = outcome.truth_probability
        self.nanoseconds = outcome.nanoseconds
        self.predicting_ns = outcome.predicting_ns
        self.used_bytes = outcome.used_bytes
        self.ran_full = outcome.ran_full.view(np.uint8)
        self.probabilities = outcome.probabilities
        self.scores = outcome.scores
        self.feature_shares = outcome.feature_shares
        self.novelty = outcome.novelty
        self.inputs = outcome.inputs
        self.learns = learns
        self.tested = tested

    cdef Py_ssize_t longest_row(self, Py_ssize_t features, Py_ssize_t start,
                                Py_ssize_t stop) except -1:
        if len(self.columns) != features or not 0 <= start <= stop <= len(self.values):
            raise ValueError("The batch does not fit the model.")
        if self.tested is None:
            return features + self.most_terms
        return max(features + self.most_terms, self.tested.longest_row(features, start, stop))

    cdef inline Py_ssize_t length_at(self, Py_ssize_t i) noexcept nogil:
        if not self.most_terms:
            return self.columns.shape[0]
        return self.columns.shape[0] + self.term_starts[i + 1] - self.term_starts[i]

    cdef bint is_direct(self) noexcept nogil:
        """Whether the batch's rows are the model's rows as they stand."""
        cdef Py_ssize_t j
        for j in range(self.columns.shape[0]):
            if self.columns[j] != j or self.code_starts[j] >= 0:
                return False
        return not self.most_terms

    cdef bint translate(self, Py_ssize_t i, double *row) noexcept nogil:
        """Arrange a row for the model. False if one of its categories has no code yet."""
        cdef Py_ssize_t j
        cdef const double *source = &self.values[i, 0]
        cdef double value
        cdef bint coded = True
        for j in range(self.columns.shape[0]):
            value = source[self.columns[j]] if self.columns[j] >= 0 else NAN
            if self.code_starts[j] >= 0 and not isnan(value):
                value = self.codes[self.code_starts[j] + <int64_t>value]
                coded &= not value < 0
            row[j] = value
        for j in range(self.columns.shape[0], self.length_at(i)):
            row[j] = self.terms[self.term_starts[i] + j - self.columns.shape[0]]
        return coded

    cdef void note_inputs(self, Py_ssize_t i, const double *row, int32_t label) noexcept nogil:
        cdef Py_ssize_t features = self.columns.shape[0]
        cdef bint refused = is_refused(label)
        cdef double weight = 1 if self.weights is None else self.weights[i]
        memcpy(&self.inputs[i, 0], row, features * sizeof(double))
        self.inputs[i, features] = 0 if refused else label
        if self.targets is not None:
            self.inputs[i, features] = self.targets[i]
        self.inputs[i, features + 1] = 0 if refused else narrow_weight(weight)

    cdef bint brings_feature(self, const double *source) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.unplaced.shape[0]):
            if self.unplaced[k] >= 0 and not isnan(source[self.unplaced[k]]):
                return True
        return False

    cdef inline const double *row_at(self, Py_ssize_t i, bint direct, bint resolved,
                                     double *scratch) noexcept nogil:
        """A row as the model takes it, or NULL if one of its names has no code yet."""
        cdef const double *source = &self.values[i, 0]
        if self.labels[i] >= 0 and (self.label_at(i) < 0
                                    or (not resolved and self.brings_feature(source))):
            return NULL
        if direct:
            return source
        return scratch if self.translate(i, scratch) else NULL

    cdef inline (double, double) given_to(self, Py_ssize_t i) noexcept nogil:
        """What a late row was given, as in `Outcome`, or NaN."""
        if self.answered_at is None:
            return NAN, NAN
        if self.answered_at[i] < 0:
            return self.given_before[i, 0], self.given_before[i, 1]
        return self.given[self.answered_at[i], 0], self.given[self.answered_at[i], 1]

    cdef inline int32_t label_at(self, Py_ssize_t i) noexcept nogil:
        return -1 if self.labels[i] < 0 else self.label_codes[self.labels[i]]


cdef rillet_status run_rows(Core core, Job job, Workspace *space, Py_ssize_t *position,
                            Py_ssize_t stop, int32_t classes, bint resolved,
                            uint64_t ticks) noexcept nogil:
    """Advance `position` until `stop`, an error, a row that needs new names, or so many ticks."""
    cdef rillet_model *model = space.model
    cdef rillet_status status = RILLET_OK
    cdef float probabilities[RILLET_MAX_CLASSES]
    cdef rillet_prediction prediction = asking(probabilities, RILLET_MAX_CLASSES)
    cdef const double *row
    cdef Py_ssize_t c, length, start = position[0], i = start
    cdef int32_t label
    cdef uint32_t events = rillet_event_count(model)
    cdef bint direct = job.is_direct()
    cdef bint late = job.tested is not None, tested_direct = late and job.tested.is_direct()
    cdef bint splits = job.predicting_ns is not None, apart
    cdef uint64_t began = clock_nanoseconds()
    cdef uint64_t first_tick = clock_ticks(), last_tick = first_tick, tick
    cdef float tick_length
    cdef double weight, value, low, high

    memset(probabilities, 0, classes * sizeof(float))
    while i < stop and status >= 0 and last_tick - first_tick < ticks:
        apart = late or (splits and i % ROWS_PER_SPLIT == 0)
        if job.feature_shares is not None:
            prediction.shares = &job.feature_shares[i, 0]
            prediction.capacity = job.feature_shares.shape[1]
        if apart or job.novelty is not None:
            # Predicting changes nothing, so it can be repeated if the learned row stops the loop.
            if late:
                row = job.tested.row_at(i, tested_direct, resolved, space.row)
                length = job.tested.length_at(i)
            else:
                row, length = job.row_at(i, direct, resolved, space.row), job.length_at(i)
            if row == NULL:
                break
            if job.novelty is not None:
                status = rillet_novelty_doubles(model, row, length, &job.novelty[i])
        if apart and status >= 0:
            status = predict_in(space, row, length, &prediction)
            if splits:
                job.predicting_ns[i] = max(clock_ticks(), last_tick) - last_tick
        row, length = job.row_at(i, direct, resolved, space.row), job.length_at(i)
        if row == NULL or status < 0:
            break
        label = job.label_at(i)
        if job.learns and label >= 0:
            weight = 1 if job.weights is None else job.weights[i]
            low, high = job.given_to(i)
            if job.targets is None:
                status = core.learn_row(row, length, label, weight, low, high,
                                        NULL if apart else &prediction)
            else:
                status = core.learn_target(row, job.targets[i], weight, low, high,
                                           NULL if apart else &prediction)
            if job.inputs is not None:
                job.note_inputs(i, row, label)
        elif not apart:
            status = predict_in(space, row, length, &prediction)

        if late:
            label = job.tested.label_at(i)
        if job.estimates is not None:
            value, job.intervals[i, 0], job.intervals[i, 1] = estimate_of(&prediction)
            job.estimates[i] = NAN if prediction.label == RILLET_NO_LABEL else value
        elif prediction.label == RILLET_NO_LABEL:
            job.predictions[i] = -1
            job.truth_probability[i] = NAN
        else:
            job.predictions[i] = prediction.label
            job.truth_probability[i] = probabilities[label] if 0 <= label < classes else 0
            if job.given is not None:
                job.given[i, 0] = prediction.label
                job.given[i, 1] = probabilities[prediction.label]
        if job.scores is not None:
            job.scores[i] = prediction.score
        if job.probabilities is not None:
            for c in range(min(classes, job.probabilities.shape[1])):
                job.probabilities[i, c] = probabilities[c]
        job.used_bytes[i] = rillet_used_bytes(model)
        job.ran_full[i] = rillet_event_count(model) != events
        events = rillet_event_count(model)
        tick = max(clock_ticks(), last_tick)
        job.nanoseconds[i] = tick - last_tick
        last_tick = tick
        i += 1

    tick_length = <float>(clock_nanoseconds() - began) / max(clock_ticks() - first_tick, 1)
    for c in range(start, i):
        job.nanoseconds[c] *= tick_length
        if splits:
            job.predicting_ns[c] *= tick_length
    position[0] = i
    return status
