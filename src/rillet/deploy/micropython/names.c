/* From named rows and labels to the core's numbers, by the rules of the host's vocabulary. */
#include <math.h>

#include "binding.h"
#include "py/builtin.h"
#include "py/objlist.h"
#include "py/objstr.h"
#include "py/stackctrl.h"

#define NO_CODE (-1)
#define LOW_BITS 24

static mp_obj_t field(mp_obj_t dict, qstr key)
{
    return mp_obj_dict_get(dict, MP_OBJ_NEW_QSTR(key));
}

static mp_int_t code_in(const rillet_mp_table *table, mp_obj_t text)
{
    mp_map_elem_t *found = mp_map_lookup(mp_obj_dict_get_map(table->codes), text, MP_MAP_LOOKUP);
    return found ? MP_OBJ_SMALL_INT_VALUE(found->value) : NO_CODE;
}

/* The table of `texts`, to which those of `more` that it lacks are added, up to `most`. */
static rillet_mp_table merged(mp_obj_t texts, mp_obj_t more, size_t most)
{
    rillet_mp_table table = {texts, mp_obj_new_dict(0)};
    size_t count = rillet_mp_length(texts);
    for (size_t i = 0; i < count; i++) {
        mp_obj_dict_store(table.codes, rillet_mp_item(texts, i), MP_OBJ_NEW_SMALL_INT(i));
    }
    for (size_t i = 0; i < rillet_mp_length(more) && count < most; i++) {
        mp_obj_t text = rillet_mp_item(more, i);
        if (code_in(&table, text) == NO_CODE) {
            mp_obj_list_append(texts, text);
            mp_obj_dict_store(table.codes, text, MP_OBJ_NEW_SMALL_INT(count++));
        }
    }
    return table;
}

static void read_classes(rillet_mp_model *self, mp_obj_t own)
{
    mp_obj_t texts = field(own, MP_QSTR_classes), labels = field(own, MP_QSTR_labels);
    self->classes = merged(field(self->names, MP_QSTR_classes), texts, RILLET_MAX_CLASSES);
    self->labels = field(self->names, MP_QSTR_labels);
    for (size_t i = 0; i < rillet_mp_length(texts); i++) {
        if (code_in(&self->classes, rillet_mp_item(texts, i)) ==
            (mp_int_t)rillet_mp_length(self->labels)) {
            mp_obj_list_append(self->labels, rillet_mp_item(labels, i));
        }
    }
    self->config.classes = (uint16_t)rillet_mp_length(self->labels);
}

static void read_categories(rillet_mp_model *self, mp_obj_t own)
{
    const uint16_t *exported = self->exported->config->categories;
    uint16_t *counts = m_new0(uint16_t, self->config.features);
    self->config.categories = counts;
    self->categories = m_new0(rillet_mp_table, self->config.features);
    mp_obj_t lists = field(self->names, MP_QSTR_categories),
             features = field(own, MP_QSTR_features);
    for (size_t j = 0; j < rillet_mp_length(features); j++) {
        mp_obj_t name = rillet_mp_item(features, j);
        mp_obj_t more =
            rillet_mp_call(field(own, MP_QSTR_categories), MP_QSTR_get, name, MP_OBJ_NULL);
        counts[j] = exported ? exported[j] : 0u;
        if (more != mp_const_none) {
            /* Another model's file may lack it. The core then refuses that file. */
            mp_obj_t texts = rillet_mp_call(lists, MP_QSTR_setdefault, name, more);
            self->categories[j] = merged(texts, more, RILLET_NAMED_CATEGORIES);
            counts[j] = (uint16_t)(counts[j] ? MAX(rillet_mp_length(texts), 1u) : 0u);
        }
    }
}

void rillet_mp_read_names(rillet_mp_model *self, mp_obj_t saved)
{
    mp_obj_t json =
        mp_obj_new_bytearray_by_ref(self->exported->names_bytes, (void *)self->exported->names);
    mp_obj_t own = rillet_mp_call(rillet_mp_import(MP_QSTR_json), MP_QSTR_loads, json, MP_OBJ_NULL);
    self->names = saved == mp_const_none ? own : saved;
    self->features = merged(field(self->names, MP_QSTR_features), field(own, MP_QSTR_features),
                            self->config.features);
    mp_obj_t reading = field(own, MP_QSTR_reading);
    self->texts = field(reading, MP_QSTR_texts);
    self->dates = field(reading, MP_QSTR_dates);
    self->has_fine_buckets = mp_obj_is_true(field(reading, MP_QSTR_fine_buckets));
    self->takes_other_keys = mp_obj_is_true(field(reading, MP_QSTR_other_keys));
    read_classes(self, own);
    read_categories(self, own);
    self->rows_refused = field(self->names, MP_QSTR_rows_refused);
}

/* What a label or category matches by; None if it is missing. `table` may be NULL. */
static mp_obj_t text_of(const rillet_mp_table *table, mp_obj_t value)
{
    if (value == mp_const_none || (mp_obj_is_float(value) && isnan(mp_obj_float_get(value)))) {
        return mp_const_none;
    }
    /* A declared spelling need not be canonical. */
    if (table && mp_obj_is_str(value) &&
        (code_in(table, value) != NO_CODE ||
         code_in(table, value = rillet_mp_call(value, MP_QSTR_strip, MP_OBJ_NULL, MP_OBJ_NULL)) !=
             NO_CODE)) {
        return value;
    }
    /* A whole number is written in full, and not with an exponent. */
    if (mp_obj_is_float(value) && isfinite(mp_obj_float_get(value)) &&
        MICROPY_FLOAT_C_FUN(floor)(mp_obj_float_get(value)) == mp_obj_float_get(value)) {
        value = mp_obj_new_int_from_float(mp_obj_float_get(value));
    }
    if (!mp_obj_is_str_or_bytes(value)) {
        value = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_str), value);
    }
    size_t length;
    const char *utf8 = mp_obj_str_get_data(value, &length);
    vstr_t text;
    vstr_init_len(&text, length + 1u);
    text.len = rillet_canonical_text(utf8, length, text.buf);
    return text.len ? mp_obj_new_str_from_vstr(&text) : mp_const_none;
}

static bool is_too_long(mp_obj_t text)
{
    size_t length;
    mp_obj_str_get_data(text, &length);
    return length > RILLET_MAX_NAME_BYTES;
}

/* `codes` is None for a list that has no dict. */
static void note_new(mp_obj_t new_names, mp_obj_t list, mp_obj_t codes, mp_obj_t item)
{
    if (new_names != mp_const_none) {
        mp_obj_t entry[] = {list, codes, item};
        mp_obj_list_append(new_names, mp_obj_new_tuple(3, entry));
    }
}

static mp_obj_t *entry_at(mp_obj_t new_names, size_t index)
{
    mp_obj_t *entry;
    mp_obj_get_array_fixed_n(rillet_mp_item(new_names, index), 3, &entry);
    return entry;
}

void rillet_mp_take_back_names(mp_obj_t new_names)
{
    for (size_t i = rillet_mp_length(new_names); i-- > 0;) {
        const mp_obj_t *entry = entry_at(new_names, i);
        size_t length = rillet_mp_length(entry[0]);
        if (length && rillet_mp_item(entry[0], length - 1u) == entry[2]) {
            mp_obj_list_set_len(entry[0], length - 1u);
        }
        if (entry[1] != mp_const_none) {
            mp_map_lookup(mp_obj_dict_get_map(entry[1]), entry[2], MP_MAP_LOOKUP_REMOVE_IF_FOUND);
        }
    }
}

static void add_each(mp_obj_t new_names)
{
    for (size_t i = 0; i < rillet_mp_length(new_names); i++) {
        const mp_obj_t *entry = entry_at(new_names, i);
        if (entry[1] != mp_const_none) {
            mp_obj_dict_store(entry[1], entry[2], mp_obj_len(entry[0]));
        }
        mp_obj_list_append(entry[0], entry[2]);
    }
}

void rillet_mp_add_names(mp_obj_t new_names)
{
    nlr_buf_t failure;
    if (nlr_push(&failure) != 0) {
        rillet_mp_take_back_names(new_names);
        nlr_jump(failure.ret_val);
    }
    add_each(new_names);
    nlr_pop();
}

/* `table` is NULL for a hashed feature. */
static double category_of(const rillet_mp_table *table, bool is_fine, mp_obj_t value,
                          mp_obj_t new_names)
{
    mp_obj_t text = text_of(table, value);
    if (text == mp_const_none) {
        return (double)NAN;
    }
    if (table) {
        mp_int_t code = code_in(table, text);
        size_t count = rillet_mp_length(table->texts);
        if (code != NO_CODE) {
            return (double)code;
        }
        if (count < RILLET_NAMED_CATEGORIES && !is_too_long(text)) {
            note_new(new_names, table->texts, table->codes, text);
            return (double)count;
        }
    }
    size_t length;
    const char *utf8 = mp_obj_str_get_data(text, &length);
    return (double)((table ? RILLET_NAMED_CATEGORIES : 0u) + rillet_category_bucket(utf8, length)) +
           (double)(is_fine ? rillet_category_fraction(utf8, length) : 0.0f);
}

double rillet_mp_number(const char *role, mp_obj_t name, mp_obj_t value)
{
    if (mp_obj_is_int(value)) {
        /* In two parts, since a board's floats would round a time stamp to 128 s. */
        mp_obj_t high = mp_binary_op(MP_BINARY_OP_RSHIFT, value, MP_OBJ_NEW_SMALL_INT(LOW_BITS));
        mp_obj_t low =
            mp_binary_op(MP_BINARY_OP_AND, value, MP_OBJ_NEW_SMALL_INT((1L << LOW_BITS) - 1));
        return (double)mp_obj_get_float(high) * (double)(1L << LOW_BITS) +
               (double)mp_obj_get_float(low);
    }
    mp_float_t number;
    if (mp_obj_get_float_maybe(value, &number)) {
        return (double)number;
    }
    mp_obj_t text = text_of(NULL, value);
    if (text == mp_const_none) {
        return (double)NAN;
    }
    nlr_buf_t failure;
    if (nlr_push(&failure) != 0) {
        mp_raise_msg_varg(&mp_type_ValueError,
                          MP_ERROR_TEXT("%s '%s' is numeric, but got '%s': give a number or None"),
                          role, mp_obj_str_get_str(name), mp_obj_str_get_str(text));
    }
    mp_obj_t parsed = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_float), text);
    nlr_pop();
    return (double)mp_obj_get_float(parsed);
}

static bool is_text(const rillet_mp_model *self, size_t j)
{
    return mp_obj_is_true(mp_binary_op(MP_BINARY_OP_IN, MP_OBJ_NEW_SMALL_INT(j), self->texts));
}

/* What a row has beside numbers and codes. */
typedef struct {
    mp_obj_t worded; /* By position. */
    mp_obj_t others; /* By name: those that the model lacks. */
} leftovers;

static void keep(mp_obj_t *dict, mp_obj_t key, mp_obj_t value)
{
    *dict = *dict == mp_const_none ? mp_obj_new_dict(0) : *dict;
    mp_obj_dict_store(*dict, key, value);
}

static mp_obj_t sorted_keys(mp_obj_t dict)
{
    return dict == mp_const_none
               ? mp_const_empty_tuple
               : mp_call_function_1(MP_OBJ_FROM_PTR(&mp_builtin_sorted_obj), dict);
}

static void put(rillet_mp_model *self, size_t j, mp_obj_t name, mp_obj_t value, leftovers *left,
                mp_obj_t new_names)
{
    const rillet_mp_table *table = self->categories[j].texts ? &self->categories[j] : NULL;
    bool is_category = table || self->config.categories[j];
    if (is_category) {
        self->row[j] = category_of(table, self->has_fine_buckets, value, new_names);
    } else if (!is_text(self, j)) {
        self->row[j] = rillet_mp_number("feature", name, value);
    }
    if (is_category ? self->takes_other_keys : is_text(self, j)) {
        keep(&left->worded, MP_OBJ_NEW_SMALL_INT(j), value);
    }
}

/* A list of words is one category. */
static bool is_spread(mp_obj_t value)
{
    bool words = true;
    for (size_t i = 0; mp_obj_is_type(value, &mp_type_list) && i < rillet_mp_length(value); i++) {
        words = words && mp_obj_is_str(rillet_mp_item(value, i));
    }
    return !words || mp_obj_is_dict_or_ordereddict(value);
}

/* Nested values have dotted names. */
static void put_all(rillet_mp_model *self, mp_obj_t prefix, mp_obj_t values, leftovers *left,
                    mp_obj_t new_names)
{
    MP_STACK_CHECK();
    bool is_dict = mp_obj_is_dict_or_ordereddict(values);
    mp_obj_iter_buf_t room;
    mp_obj_t items = mp_getiter(values, &room), item;
    for (size_t i = 0; (item = mp_iternext(items)) != MP_OBJ_STOP_ITERATION; i++) {
        mp_obj_t name = is_dict ? item : MP_OBJ_NEW_SMALL_INT(i);
        mp_obj_t value = is_dict ? mp_obj_dict_get(values, item) : item;
        name = mp_obj_is_str(name) ? name : mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_str), name);
        name = prefix == mp_const_none ? name : mp_binary_op(MP_BINARY_OP_ADD, prefix, name);
        mp_int_t j = code_in(&self->features, name);
        if (is_spread(value)) {
            put_all(self, mp_binary_op(MP_BINARY_OP_ADD, name, mp_obj_new_str(".", 1)), value, left,
                    new_names);
        } else if (j != NO_CODE) {
            put(self, (size_t)j, name, value, left, new_names);
        } else if (text_of(NULL, value) != mp_const_none) {
            keep(&left->others, name, value);
        }
    }
}

static bool is_number(mp_obj_t value)
{
    nlr_buf_t failure;
    if (nlr_push(&failure) != 0) {
        if (!mp_obj_exception_match(MP_OBJ_FROM_PTR(failure.ret_val),
                                    MP_OBJ_FROM_PTR(&mp_type_ValueError))) {
            nlr_jump(failure.ret_val);
        }
        return false;
    }
    rillet_mp_number("", MP_OBJ_NEW_QSTR(MP_QSTR_), value);
    nlr_pop();
    return true;
}

static void add_words(rillet_mp_model *self, mp_obj_t worded)
{
    mp_obj_t positions = sorted_keys(worded);
    for (size_t i = 0; i < rillet_mp_length(positions); i++) {
        mp_obj_t position = rillet_mp_item(positions, i);
        size_t j = (size_t)MP_OBJ_SMALL_INT_VALUE(position);
        size_t count =
            rillet_mp_add_words(self, is_text(self, j) ? rillet_word_terms : rillet_category_terms,
                                rillet_mp_item(self->features.texts, j),
                                text_of(NULL, mp_obj_dict_get(worded, position)));
        if (count && is_text(self, j)) {
            self->row[j] = (double)count;
        }
    }
}

/* In the order of their names, they give terms or take the spare slots. */
static void place(rillet_mp_model *self, mp_obj_t others, size_t inputs, mp_obj_t new_names)
{
    mp_obj_t names = sorted_keys(others);
    size_t j = rillet_mp_length(self->features.texts);
    bool has_spare_slot = j < inputs;
    for (size_t i = 0; i < rillet_mp_length(names); i++) {
        mp_obj_t name = rillet_mp_item(names, i), value = mp_obj_dict_get(others, name);
        if (self->takes_other_keys && !is_number(value)) {
            rillet_mp_add_words(self, rillet_word_terms, name, text_of(NULL, value));
        } else if (self->takes_other_keys && !has_spare_slot) {
            rillet_mp_add_number(self, name, rillet_mp_number("feature", name, value));
        } else if (j < inputs && !is_too_long(name)) {
            self->row[j++] = rillet_mp_number("feature", name, value);
            note_new(new_names, self->features.texts, self->features.codes, name);
        } else if (!self->takes_other_keys && !self->has_warned_of_feature) {
            self->has_warned_of_feature = true;
            mp_printf(MICROPY_ERROR_PRINTER, "Warning: the model has no feature ");
            mp_obj_print_helper(MICROPY_ERROR_PRINTER, name, PRINT_REPR);
            mp_printf(MICROPY_ERROR_PRINTER, ", so it and any other new names are ignored.\n");
        }
    }
}

void rillet_mp_encode_row(rillet_mp_model *self, mp_obj_t x, mp_obj_t new_names)
{
    for (size_t j = 0; j < self->config.features; j++) {
        self->row[j] = (double)NAN;
    }
    self->length = self->config.features;
    leftovers left = {mp_const_none, mp_const_none};
    size_t count = rillet_mp_length(self->features.texts);
    if (mp_obj_is_dict_or_ordereddict(x)) {
        put_all(self, mp_const_none, x, &left, new_names);
    } else if (mp_obj_is_str_or_bytes(x) || mp_obj_len_maybe(x) != MP_OBJ_NEW_SMALL_INT(count)) {
        mp_raise_msg_varg(&mp_type_ValueError,
                          MP_ERROR_TEXT("a row is a dict, or a list of %u values"),
                          (unsigned)count);
    } else {
        for (size_t j = 0; j < count; j++) {
            put(self, j, rillet_mp_item(self->features.texts, j), rillet_mp_item(x, j), &left,
                new_names);
        }
    }
    size_t dates = rillet_mp_length(self->dates), inputs = self->config.features - 2u * dates;
    add_words(self, left.worded);
    place(self, left.others, inputs, new_names);
    for (size_t i = 0; i < dates; i++) {
        double *parts = self->row + inputs + 2u * i;
        rillet_date_parts(self->row[MP_OBJ_SMALL_INT_VALUE(rillet_mp_item(self->dates, i))], parts,
                          parts + 1);
    }
}

uint16_t rillet_mp_encode_label(rillet_mp_model *self, mp_obj_t y, mp_obj_t new_names)
{
    mp_obj_t text = text_of(&self->classes, y);
    mp_int_t code = text == mp_const_none ? NO_CODE : code_in(&self->classes, text);
    if (code != NO_CODE) {
        return (uint16_t)code;
    }
    bool can_be_saved = mp_obj_is_str(y) || mp_obj_is_int(y) || mp_obj_is_bool(y) ||
                        (mp_obj_is_float(y) && isfinite(mp_obj_float_get(y)));
    if (text == mp_const_none || !can_be_saved || is_too_long(text)) {
        mp_raise_ValueError(
            MP_ERROR_TEXT("a label is a finite number, or text of 1 to 1024 bytes"));
    }
    size_t count = rillet_mp_length(self->labels);
    if (self->config.closed_classes || count == RILLET_MAX_CLASSES) {
        return RILLET_NO_LABEL;
    }
    note_new(new_names, self->classes.texts, self->classes.codes, text);
    note_new(new_names, self->labels, mp_const_none, y);
    return (uint16_t)count;
}
