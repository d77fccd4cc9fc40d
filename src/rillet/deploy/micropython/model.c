/* The Model type, whose methods are named as the host's are. */
#include <float.h>
#include <string.h>

#include "binding.h"
#include "py/mperrno.h"

void rillet_mp_check(rillet_status status)
{
    switch (status) {
    case RILLET_OTHER_MODEL:
        mp_raise_ValueError(
            MP_ERROR_TEXT("the file grew from another model: to load it, export with --continues"));
    case RILLET_OTHER_FEATURES:
        mp_raise_ValueError(MP_ERROR_TEXT("the file has other features, categories or classes"));
    case RILLET_OTHER_CONFIG:
        mp_raise_ValueError(MP_ERROR_TEXT("the file has another learner or other options"));
    case RILLET_OTHER_LAYOUT:
        mp_raise_ValueError(
            MP_ERROR_TEXT("the file is from another release: read it with rillet import"));
    case RILLET_NO_MEMORY:
    case RILLET_BUDGET_TOO_SMALL:
        mp_raise_ValueError(MP_ERROR_TEXT("the file needs a larger budget than this export has"));
    case RILLET_WRONG_ARITHMETIC:
        mp_raise_ValueError(
            MP_ERROR_TEXT("this build rounds unlike the host: turn off fused and fast math"));
    case RILLET_STORAGE_FAILED:
        mp_raise_OSError(MP_EIO);
    default:
        if (status < 0) {
            mp_raise_ValueError(
                MP_ERROR_TEXT("the model is damaged, or is not a file that save wrote"));
        }
    }
}

rillet_mp_model *rillet_mp_new_model(const rillet_mp_export *exported, mp_obj_t saved)
{
    rillet_mp_model *self = m_new0(rillet_mp_model, 1);
    self->base.type = &rillet_mp_model_type;
    self->exported = exported;
    self->config = *exported->config;
    self->model.capacity = self->config.budget;
    self->model.buffer = m_new(uint8_t, exported->budget);
    self->row = m_new(double, self->config.features);
    rillet_mp_read_names(self, saved);
    if (exported->push) {
        rillet_mp_new_recording(MP_OBJ_FROM_PTR(self));
    }
    return self;
}

mp_obj_t rillet_mp_start(const rillet_mp_export *exported)
{
    rillet_mp_model *self = rillet_mp_new_model(exported, mp_const_none);
    rillet_mp_check(exported->start(&self->model, self->model.buffer, exported->budget));
    return MP_OBJ_FROM_PTR(self);
}

mp_obj_t rillet_mp_self_test(const rillet_mp_export *exported)
{
    size_t bytes = exported->budget;
    uint8_t *buffer = m_new(uint8_t, bytes);
    rillet_status status = exported->self_test(buffer, bytes);
    m_del(uint8_t, buffer, bytes);
    rillet_mp_check(status);
    return mp_const_none;
}

static mp_obj_t predict_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    rillet_prediction prediction = {RILLET_NO_LABEL, NULL, 0};
    rillet_mp_encode_row(self, x, mp_const_none);
    rillet_mp_check(
        rillet_predict_doubles(&self->model, self->row, self->config.features, &prediction));
    return prediction.label == RILLET_NO_LABEL ? mp_const_none
                                               : rillet_mp_item(self->labels, prediction.label);
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_one_method, predict_one);

static mp_obj_t predict_proba_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    size_t classes = rillet_mp_length(self->labels);
    rillet_prediction prediction = {RILLET_NO_LABEL, m_new(float, classes), classes};
    rillet_mp_encode_row(self, x, mp_const_none);
    rillet_mp_check(
        rillet_predict_doubles(&self->model, self->row, self->config.features, &prediction));
    mp_obj_t shares = mp_obj_new_dict(classes);
    mp_float_t total = 0;
    for (size_t c = 0; c < classes; c++) {
        total += (mp_float_t)prediction.probabilities[c];
    }
    for (size_t c = 0; prediction.label != RILLET_NO_LABEL && c < classes; c++) {
        mp_obj_t share = mp_obj_new_float((mp_float_t)prediction.probabilities[c] / total);
        mp_obj_dict_store(shares, rillet_mp_item(self->labels, c), share);
    }
    m_del(float, prediction.probabilities, classes);
    return shares;
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_proba_one_method, predict_proba_one);

static float checked_weight(mp_obj_t given)
{
    mp_float_t weight = mp_obj_get_float(given);
    if (!(weight >= 0 && weight - weight == 0)) {
        mp_raise_ValueError(MP_ERROR_TEXT("weight must be a finite number, 0 or more"));
    }
    return weight == 0 ? 0.0f : (float)MIN(MAX(weight, (mp_float_t)FLT_MIN), (mp_float_t)FLT_MAX);
}

static mp_obj_t learn_one(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    static const mp_arg_t parameters[] = {
        {MP_QSTR_x, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_y, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_weight, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(1)}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(parameters)];
    mp_arg_parse_all(count - 1u, positional + 1, keywords, MP_ARRAY_SIZE(parameters), parameters,
                     given);
    rillet_mp_model *self = MP_OBJ_TO_PTR(positional[0]);
    float weight = checked_weight(given[2].u_obj);
    mp_obj_t new_names = mp_obj_new_list(0, NULL);
    rillet_mp_encode_row(self, given[0].u_obj, new_names);
    uint16_t label = rillet_mp_encode_label(self, given[1].u_obj, new_names);
    if (weight == 0) {
        return mp_const_none;
    }
    rillet_mp_add_names(new_names);
    rillet_status status = label == RILLET_NO_LABEL
                               ? RILLET_CLASS_REFUSED
                               : rillet_learn_doubles(&self->model, self->row,
                                                      self->config.features, label, weight, NULL);
    if (status != RILLET_OK) {
        rillet_mp_take_back_names(new_names);
    }
    rillet_mp_check(status);
    if (status == RILLET_CLASS_REFUSED) {
        self->rows_refused =
            mp_binary_op(MP_BINARY_OP_ADD, self->rows_refused, MP_OBJ_NEW_SMALL_INT(1));
        if (!self->has_warned_of_class) {
            self->has_warned_of_class = true;
            mp_printf(MICROPY_ERROR_PRINTER, "Warning: a class does not fit or is outside the "
                                             "schema. rows_refused counts such rows.\n");
        }
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(learn_one_method, 1, learn_one);

static mp_obj_t state_bytes(mp_obj_t model)
{
    const rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    size_t used = rillet_used_bytes(&self->model);
    size_t front_end = self->exported->budget - self->exported->config->budget;
    vstr_t bytes;
    vstr_init_len(&bytes, used + front_end);
    memcpy(bytes.buf, self->model.buffer, used);
    memset(bytes.buf + used, 0, front_end);
    return mp_obj_new_bytes_from_vstr(&bytes);
}
static MP_DEFINE_CONST_FUN_OBJ_1(state_bytes_method, state_bytes);

static MP_DEFINE_CONST_FUN_OBJ_2(save_method, rillet_mp_save);
static MP_DEFINE_CONST_FUN_OBJ_KW(push_method, 1, rillet_mp_push);
static MP_DEFINE_CONST_FUN_OBJ_1(new_recording_method, rillet_mp_new_recording);

static void attribute(mp_obj_t model, qstr name, mp_obj_t *result)
{
    const rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    rillet_usage usage;
    if (result[0] != MP_OBJ_NULL || rillet_get_usage(&self->model, &usage) != RILLET_OK) {
        return; /* None can be set. */
    }
    if (name == MP_QSTR_classes) {
        result[0] = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_list), self->labels);
    } else if (name == MP_QSTR_rows_learned) {
        result[0] = usage.rows_learned >> 32
                        ? mp_obj_new_int_from_ull(usage.rows_learned)
                        : mp_obj_new_int_from_uint((mp_uint_t)usage.rows_learned);
    } else if (name == MP_QSTR_rows_refused) {
        result[0] = self->rows_refused;
    } else if (name == MP_QSTR_frozen) {
        result[0] = mp_obj_new_bool(usage.frozen);
    } else {
        result[1] = MP_OBJ_SENTINEL; /* Look among the methods. */
    }
}

static const mp_rom_map_elem_t method_table[] = {
    {MP_ROM_QSTR(MP_QSTR_learn_one), MP_ROM_PTR(&learn_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_one), MP_ROM_PTR(&predict_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_proba_one), MP_ROM_PTR(&predict_proba_one_method)},
    {MP_ROM_QSTR(MP_QSTR_push), MP_ROM_PTR(&push_method)},
    {MP_ROM_QSTR(MP_QSTR_new_recording), MP_ROM_PTR(&new_recording_method)},
    {MP_ROM_QSTR(MP_QSTR_save), MP_ROM_PTR(&save_method)},
    {MP_ROM_QSTR(MP_QSTR_state_bytes), MP_ROM_PTR(&state_bytes_method)},
};
static MP_DEFINE_CONST_DICT(methods, method_table);

MP_DEFINE_CONST_OBJ_TYPE(rillet_mp_model_type, MP_QSTR_Model, MP_TYPE_FLAG_NONE, attr, attribute,
                         locals_dict, &methods);
