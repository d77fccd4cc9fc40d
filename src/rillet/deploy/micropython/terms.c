/* The terms that follow a row's features. */
#include <float.h>

#include "binding.h"

static rillet_name name_of(mp_obj_t text)
{
    rillet_name name;
    name.utf8 = mp_obj_str_get_data(text, &name.length);
    return name;
}

static size_t append(rillet_mp_model *self, const float *terms, size_t count)
{
    if (self->length + count > self->room) {
        self->row = m_renew(double, self->row, self->room, self->length + count);
        self->room = self->length + count;
    }
    for (size_t i = 0; i < count; i++) {
        self->row[self->length++] = (double)terms[i];
    }
    return count;
}

size_t rillet_mp_add_words(rillet_mp_model *self, rillet_mp_term_finder *find, mp_obj_t key,
                           mp_obj_t text)
{
    if (text == mp_const_none) {
        return 0;
    }
    rillet_name name = name_of(key), words = name_of(text);
    size_t room = words.length + 1u;
    float *terms = m_new(float, room);
    size_t count = append(self, terms, find(&name, words.utf8, words.length, terms, room));
    m_del(float, terms, room);
    return count;
}

size_t rillet_mp_add_number(rillet_mp_model *self, mp_obj_t key, double number)
{
    rillet_name name = name_of(key);
    float terms[RILLET_MAX_NUMBER_TERMS];
    bool fits = number >= -(double)FLT_MAX && number <= (double)FLT_MAX;
    return append(
        self, terms,
        rillet_number_terms(&name, fits ? (float)number : 0.0f, terms, RILLET_MAX_NUMBER_TERMS));
}
