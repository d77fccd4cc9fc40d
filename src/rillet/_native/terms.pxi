# What a row holds beside its features' own values.


cdef inline rillet_name name_of(bytes utf8):
    return rillet_name(utf8, len(utf8))


def word_terms(bytes key, bytes utf8, bint of_category=False):
    cdef rillet_name name = name_of(key)
    cdef size_t room = len(utf8) + 1
    cdef float *terms = <float *>malloc(room * sizeof(float))
    if terms == NULL:
        raise MemoryError()
    find = rillet_category_terms if of_category else rillet_word_terms
    try:
        return [terms[i] for i in range(find(&name, utf8, len(utf8), terms, room))]
    finally:
        free(terms)


def number_terms(bytes key, double value):
    cdef rillet_name name = name_of(key)
    cdef float terms[RILLET_MAX_NUMBER_TERMS]
    cdef float narrow = <float>min(max(value, -FLT_MAX), FLT_MAX)
    cdef size_t count = rillet_number_terms(&name, narrow, terms, RILLET_MAX_NUMBER_TERMS)
    return [terms[i] for i in range(count)]


def category_bucket(bytes utf8, bint fine=False):
    cdef double fraction = rillet_category_fraction(utf8, len(utf8)) if fine else 0
    return rillet_category_bucket(utf8, len(utf8)) + fraction


def date_parts(double seconds):
    cdef double hour, weekday
    rillet_date_parts(seconds, &hour, &weekday)
    return hour, weekday


def parts_of_dates(const double[:] seconds):
    cdef Py_ssize_t i
    parts = np.empty((len(seconds), 2))
    cdef double[:, ::1] rows = parts
    for i in range(len(seconds)):
        rillet_date_parts(seconds[i], &rows[i, 0], &rows[i, 1])
    return parts
