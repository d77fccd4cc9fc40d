/* An exported model as a MicroPython object. The models of one firmware share this code. */
#ifndef RILLET_MP_BINDING_H
#define RILLET_MP_BINDING_H

#include "py/runtime.h"
#include "rillet.h"

#if !MICROPY_PY_BUILTINS_FLOAT || !MICROPY_PY_JSON
#error "rillet needs a MicroPython with floats and the json module"
#endif

typedef struct {
    const rillet_config *config;
    rillet_status (*start)(rillet_model *model, void *buffer, size_t bytes);
    rillet_status (*self_test)(void *buffer, size_t bytes);
    const uint8_t *names; /* JSON, as in a saved file. */
    size_t names_bytes;
    size_t budget; /* With the front end's share. The next two are NULL if there is none. */
    rillet_status (*start_signal)(rillet_signal *signal, void *buffer, size_t bytes);
    rillet_status (*push)(rillet_signal *signal, const float *sample, size_t channels,
                          uint16_t label);
    const mp_obj_type_t *type;
    /* NULL unless the learner has it, so that no other links its code. */
    rillet_status (*novelty)(rillet_model *model, const double *values, size_t features,
                             float *novelty);
} rillet_mp_export;

/* Canonical texts in the order of their codes, and the dict from each to its code. */
typedef struct {
    mp_obj_t texts, codes;
} rillet_mp_table;

typedef struct {
    mp_obj_base_t base;
    const rillet_mp_export *exported;
    rillet_model model;
    rillet_config config; /* The export's, with the counts of the names as they were loaded. */
    mp_obj_t names;       /* The dict that is saved. It holds the tables' lists, and `labels`. */
    rillet_mp_table features, classes;
    rillet_mp_table *categories; /* For each feature; zeros unless it keeps names. */
    mp_obj_t labels;
    mp_obj_t texts,
        dates; /* Lists of the features that are read as words, and that give an hour. */
    bool has_fine_buckets, takes_other_keys;
    double *row;
    size_t length, room; /* Of the row, with its terms. */
    mp_obj_t rows_refused;
    rillet_signal signal;
    mp_obj_t last_label;   /* Of a sample. */
    uint16_t samples_left; /* Until a regressor's `last_label` has left the window. */
    bool label_parity;
    bool has_warned_of_feature, has_warned_of_class;
} rillet_mp_model;

/* Each is in the file of its name, which only the exports of its task have. */
extern const mp_obj_type_t rillet_mp_classifier_type, rillet_mp_detector_type,
    rillet_mp_regressor_type;

/* The entries that every type's table of methods has. */
#define RILLET_MP_SHARED_METHODS(push)                                                             \
    {MP_ROM_QSTR(MP_QSTR_push), MP_ROM_PTR(&push)},                                                \
        {MP_ROM_QSTR(MP_QSTR_new_recording), MP_ROM_PTR(&rillet_mp_new_recording_method)},         \
        {MP_ROM_QSTR(MP_QSTR_save), MP_ROM_PTR(&rillet_mp_save_method)},                           \
    {                                                                                              \
        MP_ROM_QSTR(MP_QSTR_state_bytes), MP_ROM_PTR(&rillet_mp_state_bytes_method)                \
    }

MP_DECLARE_CONST_FUN_OBJ_KW(rillet_mp_push_method);
MP_DECLARE_CONST_FUN_OBJ_1(rillet_mp_new_recording_method);
MP_DECLARE_CONST_FUN_OBJ_2(rillet_mp_save_method);
MP_DECLARE_CONST_FUN_OBJ_1(rillet_mp_state_bytes_method);

/* Look up an attribute that every type has, or else a method. */
void rillet_mp_attribute(mp_obj_t model, qstr name, mp_obj_t *result);

/* The module's functions. */
mp_obj_t rillet_mp_start(const rillet_mp_export *exported);
mp_obj_t rillet_mp_load(const rillet_mp_export *exported, mp_obj_t path);
mp_obj_t rillet_mp_self_test(const rillet_mp_export *exported);

/* A model that has its names and buffer, but is not started. `saved` is a file's names or None. */
rillet_mp_model *rillet_mp_new_model(const rillet_mp_export *exported, mp_obj_t saved);

mp_obj_t rillet_mp_save(mp_obj_t self, mp_obj_t path);
mp_obj_t rillet_mp_push(size_t count, const mp_obj_t *positional, mp_map_t *keywords);
mp_obj_t rillet_mp_new_recording(mp_obj_t self);

/* The two halves of a push. The first takes the arguments (sample, label). The second gives None,
 * or a window's row with `last_label` if all its samples had this code. */
rillet_mp_model *rillet_mp_read_sample(size_t count, const mp_obj_t *positional, mp_map_t *keywords,
                                       mp_arg_val_t given[2]);
mp_obj_t rillet_mp_push_sample(rillet_mp_model *self, uint16_t code);

/* `room` is NULL, or takes the task's probabilities or shares. */
rillet_prediction rillet_mp_predict(rillet_mp_model *self, mp_obj_t x, float *room,
                                    size_t capacity);

/* A dict from each item of the list `keys` to its share, scaled so that they add up to 1. */
mp_obj_t rillet_mp_shares(mp_obj_t keys, const float *shares);

/* Raises unless it is a finite number, 0 or more. */
float rillet_mp_weight(mp_obj_t given);

/* Learn `row`, and keep its new names if that succeeds. */
rillet_status rillet_mp_learn(rillet_mp_model *self, uint16_t label, float weight,
                              mp_obj_t new_names);

/* Raise the exception for a negative status. */
void rillet_mp_check(rillet_status status);

/* Fill the model's tables and counts with the saved names, and then the export's others. */
void rillet_mp_read_names(rillet_mp_model *self, mp_obj_t saved);

/* Fill `row`. Names that it brings are put in the list `new_names`, unless that is None. */
void rillet_mp_encode_row(rillet_mp_model *self, mp_obj_t x, mp_obj_t new_names);

/* Add the terms of a key's canonical text or of its number to `row`, and give how many they are. */
typedef size_t rillet_mp_term_finder(const rillet_name *key, const char *utf8, size_t length,
                                     float *terms, size_t room);
size_t rillet_mp_add_words(rillet_mp_model *self, rillet_mp_term_finder *find, mp_obj_t key,
                           mp_obj_t text);
size_t rillet_mp_add_number(rillet_mp_model *self, mp_obj_t key, double number);

/* NaN if it is missing. If it is no number, the error names it by its `role` and `name`. */
double rillet_mp_number(const char *role, mp_obj_t name, mp_obj_t value);

/* A label's code, with `new_names` as for a row. RILLET_NO_LABEL if the model can take no further
 * class. */
uint16_t rillet_mp_encode_label(rillet_mp_model *self, mp_obj_t y, mp_obj_t new_names);

/* Add a row's names before it is learned, since that can fail for lack of memory. Then none is
 * added. Take them back if the row is not learned after all. */
void rillet_mp_add_names(mp_obj_t new_names);
void rillet_mp_take_back_names(mp_obj_t new_names);

/* Take the arguments (x, y, weight). */
static inline rillet_mp_model *rillet_mp_read_lesson(size_t count, const mp_obj_t *positional,
                                                     mp_map_t *keywords, mp_arg_val_t given[3])
{
    static const mp_arg_t parameters[] = {
        {MP_QSTR_x, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_y, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_weight, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(1)}},
    };
    mp_arg_parse_all(count - 1u, positional + 1, keywords, MP_ARRAY_SIZE(parameters), parameters,
                     given);
    return MP_OBJ_TO_PTR(positional[0]);
}

/* Keep a row's new names only if it was learned, and raise if that failed. */
static inline void rillet_mp_end_lesson(rillet_status status, mp_obj_t new_names)
{
    if (status != RILLET_OK) {
        rillet_mp_take_back_names(new_names);
    }
    rillet_mp_check(status);
}

/* The result of `object.method(arguments)`. An argument is left out if it is MP_OBJ_NULL. */
static inline mp_obj_t rillet_mp_call(mp_obj_t object, qstr method, mp_obj_t first, mp_obj_t second)
{
    mp_obj_t call[4] = {MP_OBJ_NULL, MP_OBJ_NULL, first, second};
    mp_load_method(object, method, call);
    return mp_call_method_n_kw((size_t)((first != MP_OBJ_NULL) + (second != MP_OBJ_NULL)), 0, call);
}

static inline mp_obj_t rillet_mp_import(qstr module)
{
    return mp_import_name(module, mp_const_none, MP_OBJ_NEW_SMALL_INT(0));
}

static inline size_t rillet_mp_length(mp_obj_t object)
{
    return (size_t)MP_OBJ_SMALL_INT_VALUE(mp_obj_len(object));
}

static inline mp_obj_t rillet_mp_item(mp_obj_t list, size_t index)
{
    return mp_obj_subscr(list, MP_OBJ_NEW_SMALL_INT(index), MP_OBJ_SENTINEL);
}

#endif
