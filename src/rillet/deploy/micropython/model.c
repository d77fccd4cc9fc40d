/* What the Model types of all tasks share. Their methods are named as the host's are. */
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
    self->base.type = exported->type;
    self->exported = exported;
    self->config = *exported->config;
    self->model.capacity = self->config.budget;
    self->model.buffer = m_new(uint8_t, exported->budget);
    self->length = self->room = self->config.features;
    self->row = m_new(double, self->room);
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

rillet_prediction rillet_mp_predict(rillet_mp_model *self, mp_obj_t x, float *room, size_t capacity)
{
    rillet_prediction prediction = {.probabilities = room, .shares = room, .capacity = capacity};
    rillet_mp_encode_row(self, x, mp_const_none);
    rillet_mp_check(rillet_predict_doubles(&self->model, self->row, self->length, &prediction));
    return prediction;
}

mp_obj_t rillet_mp_shares(mp_obj_t keys, const float *shares)
{
    size_t count = rillet_mp_length(keys);
    mp_obj_t dict = mp_obj_new_dict(count);
    mp_float_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += (mp_float_t)shares[i];
    }
    for (size_t i = 0; i < count; i++) {
        mp_float_t share = total > 0 ? (mp_float_t)shares[i] / total : total;
        mp_obj_dict_store(dict, rillet_mp_item(keys, i), mp_obj_new_float(share));
    }
    return dict;
}

float rillet_mp_weight(mp_obj_t given)
{
    mp_float_t weight = mp_obj_get_float(given);
    if (!(weight >= 0 && weight - weight == 0)) {
        mp_raise_ValueError(MP_ERROR_TEXT("weight must be a finite number, 0 or more"));
    }
    return weight == 0 ? 0.0f : (float)MIN(MAX(weight, (mp_float_t)FLT_MIN), (mp_float_t)FLT_MAX);
}

rillet_status rillet_mp_learn(rillet_mp_model *self, uint16_t label, float weight,
                              mp_obj_t new_names)
{
    rillet_mp_add_names(new_names);
    rillet_status status =
        rillet_learn_doubles(&self->model, self->row, self->length, label, weight, NULL);
    rillet_mp_end_lesson(status, new_names);
    return status;
}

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
MP_DEFINE_CONST_FUN_OBJ_1(rillet_mp_state_bytes_method, state_bytes);

MP_DEFINE_CONST_FUN_OBJ_2(rillet_mp_save_method, rillet_mp_save);
MP_DEFINE_CONST_FUN_OBJ_KW(rillet_mp_push_method, 1, rillet_mp_push);
MP_DEFINE_CONST_FUN_OBJ_1(rillet_mp_new_recording_method, rillet_mp_new_recording);

void rillet_mp_attribute(mp_obj_t model, qstr name, mp_obj_t *result)
{
    const rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    rillet_usage usage;
    if (result[0] != MP_OBJ_NULL || rillet_get_usage(&self->model, &usage) != RILLET_OK) {
        return; /* None can be set. */
    }
    if (name == MP_QSTR_rows_learned) {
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
