# The quick way for a row whose names and categories a model knows, and whose numbers are plain.

cimport cython

cdef object FLOAT64 = np.float64, ARRAY = np.ndarray, NOTHING = object()


# Equal numbers have equal hashes, so 1, 1.0 and True all find their text here.
cdef dict SMALL_NUMBERS = {number: str(number) for number in range(-1, 1024)}


cpdef known_code(dict codes, value):
    """The code of a label or category, or None if it is new or needs the full rules."""
    kind = type(value)
    if kind is int or kind is float or kind is bool:
        value = SMALL_NUMBERS.get(value)
    elif kind is not str:
        return None
    # The keys are canonical, so text that matches one needs no more work.
    return codes.get(value)


cdef inline bint may_be_sentence(value) except -1:
    if type(value) is not str or 4 * len(<str>value) < RILLET_SENTENCE_BYTES:
        return False
    return len((<str>value).encode("utf-8", "surrogatepass")) >= RILLET_SENTENCE_BYTES


cdef inline without_array(x):
    return x.tolist() if type(x) is ARRAY and x.ndim == 1 and x.dtype.kind in "fiub" else x


@cython.final
cdef class PlainRows:
    """Rows tend to repeat the very objects of the row before, which then need no look-up."""

    cdef Py_ssize_t width
    cdef bint reads_sentences
    cdef dict positions, category_codes, labels, label_codes
    cdef list codes
    cdef list names  # Of the latest dict's items, in order.
    cdef Py_ssize_t *places  # Typed views would take more than a small model.
    cdef list categories  # The latest of each feature.
    cdef double *numbers
    cdef double *row

    def __init__(self, Py_ssize_t width, dict positions, dict category_codes, dict labels,
                 dict label_codes, bint reads_sentences):
        self.reads_sentences = reads_sentences
        self.width, self.positions, self.category_codes = width, positions, category_codes
        self.labels, self.label_codes = labels, label_codes

    def __dealloc__(self):
        free(self.row)

    cdef make_tables(self):
        """At the first row, so that a width that a damaged file claims costs nothing."""
        self.names, self.categories = [NOTHING] * self.width, [NOTHING] * self.width
        self.row = <double *>realloc(self.row, self.width * (2 * sizeof(double) + sizeof(size_t)))
        if self.row == NULL:
            raise MemoryError
        self.numbers = self.row + self.width
        self.places = <Py_ssize_t *>(self.numbers + self.width)
        self.codes = [self.category_codes.get(j) for j in range(self.width)]

    def read(self, x):
        """The row's numbers, or None if it needs the full rules."""
        if self.codes is None:
            self.make_tables()
        if self.fill(without_array(x)):
            return [self.row[j] for j in range(self.width)]

    # These keep the GIL and run no bytecode, so a model that nobody is inside needs no lock.

    def predict(self, ModelLock lock not None, engine, x):
        """The label, or None if the call must go the long way."""
        cdef rillet_prediction found = asking(NULL, 0)
        return self.labels.get(found.label) if self.ask(lock, engine, x, &found) else None

    def score(self, ModelLock lock not None, engine, x):
        """The same for a detector's score."""
        cdef rillet_prediction found = asking(NULL, 0)
        return found.score if self.ask(lock, engine, x, &found) else None

    def estimate(self, ModelLock lock not None, engine, x):
        """The same for a regressor's value and interval."""
        cdef rillet_prediction found = asking(NULL, 0)
        if self.ask(lock, engine, x, &found):
            return estimate_of(&found)

    def learn(self, ModelLock lock not None, engine, x, y, double weight):
        """False if the call must go the long way."""
        label = known_code(self.label_codes, y)
        return label is not None and self.learn_code(lock, engine, x, label, weight)

    cpdef bint learn_code(self, ModelLock lock, engine, x, int32_t label, double weight) except -1:
        if not self.stage(lock, engine, x):
            return False
        check((<Core>engine).learn_row(&self.row[0], self.width, label, weight, NAN, NAN, NULL))
        return True

    def learn_value(self, ModelLock lock not None, engine, x, double target, double weight,
                    double low, double high):
        if not self.stage(lock, engine, x):
            return False
        check((<Core>engine).learn_target(&self.row[0], target, weight, low, high, NULL))
        return True

    cdef inline bint stage(self, ModelLock lock, engine, x) except -1:
        x = without_array(x)
        return (lock is not None and self.may_skip_lock(lock, engine) and self.fill(x)
                and (<Core>engine).model() != NULL)

    cdef inline bint ask(self, ModelLock lock, engine, x, rillet_prediction *found) except -1:
        if not self.stage(lock, engine, x):
            return False
        (<Core>engine).ask(self.row, self.width, found)
        return True

    cdef inline bint may_skip_lock(self, ModelLock lock, engine) noexcept:
        return self.codes is not None and not lock.depth and type(engine) is Core

    cdef bint fill(self, x) except -1:
        cdef Py_ssize_t i
        for i in range(self.width):
            self.row[i] = NAN
        i = 0
        if type(x) is dict and len(<dict>x) <= self.width:
            for name, value in (<dict>x).items():
                if self.names[i] is not name:
                    place = self.positions.get(name) if type(name) is str else None
                    if place is None:
                        return False
                    self.names[i], self.places[i] = name, place
                if not self.put(self.places[i], value):
                    return False
                i += 1
            return True
        if (type(x) is not list and type(x) is not tuple) or len(x) != len(self.positions):
            return False
        for i in range(len(x)):
            if not self.put(i, x[i]):
                return False
        return True

    cdef inline bint put(self, Py_ssize_t j, value) except -1:
        kind = type(value)
        if self.codes[j] is not None:
            if value is not self.categories[j]:
                is_missing = value is None or (kind is float and value != value)
                number = NAN if is_missing else known_code(self.codes[j], value)
                if number is None or (self.reads_sentences and may_be_sentence(value)):
                    return False
                self.categories[j], self.numbers[j] = value, number
            self.row[j] = self.numbers[j]
        elif kind is float or kind is FLOAT64 or kind is int or kind is bool:
            try:
                self.row[j] = value
            except OverflowError:
                return False
        else:
            return value is None
        return True
