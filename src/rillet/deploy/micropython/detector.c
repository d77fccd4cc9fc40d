/* The Model type of an anomaly detector. */
#include "binding.h"

static mp_obj_t predict_one(mp_obj_t model, mp_obj_t x)
{
    return mp_obj_new_bool(rillet_mp_predict(MP_OBJ_TO_PTR(model), x, NULL, 0).label ==
                           RILLET_ALARM);
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_one_method, predict_one);

static mp_obj_t score_one(mp_obj_t model, mp_obj_t x)
{
    return mp_obj_new_float((mp_float_t)rillet_mp_predict(MP_OBJ_TO_PTR(model), x, NULL, 0).score);
}
static MP_DEFINE_CONST_FUN_OBJ_2(score_one_method, score_one);

static mp_obj_t explain_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    size_t features = self->config.features;
    float *shares = m_new(float, features);
    rillet_mp_predict(self, x, shares, features);
    mp_obj_t by_name = rillet_mp_shares(self->features.texts, shares);
    m_del(float, shares, features);
    return by_name;
}
static MP_DEFINE_CONST_FUN_OBJ_2(explain_one_method, explain_one);

static mp_obj_t learn_one(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    static const mp_arg_t parameters[] = {
        {MP_QSTR_x, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_weight, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(1)}},
        {MP_QSTR_normal, MP_ARG_KW_ONLY | MP_ARG_BOOL, {.u_bool = false}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(parameters)];
    mp_arg_parse_all(count - 1u, positional + 1, keywords, MP_ARRAY_SIZE(parameters), parameters,
                     given);
    rillet_mp_model *self = MP_OBJ_TO_PTR(positional[0]);
    float weight = rillet_mp_weight(given[1].u_obj);
    mp_obj_t new_names = mp_obj_new_list(0, NULL);
    rillet_mp_encode_row(self, given[0].u_obj, new_names);
    if (weight > 0) {
        rillet_mp_learn(self, given[2].u_bool ? RILLET_NORMAL : RILLET_NO_LABEL, weight, new_names);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(learn_one_method, 1, learn_one);

static void attribute(mp_obj_t model, qstr name, mp_obj_t *result)
{
    const rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    if (name == MP_QSTR_threshold && result[0] == MP_OBJ_NULL) {
        result[0] = mp_obj_new_float((mp_float_t)(1.0f - self->config.options.false_alarm_rate));
    } else {
        rillet_mp_attribute(model, name, result);
    }
}

static const mp_rom_map_elem_t method_table[] = {
    {MP_ROM_QSTR(MP_QSTR_explain_one), MP_ROM_PTR(&explain_one_method)},
    {MP_ROM_QSTR(MP_QSTR_learn_one), MP_ROM_PTR(&learn_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_one), MP_ROM_PTR(&predict_one_method)},
    {MP_ROM_QSTR(MP_QSTR_score_one), MP_ROM_PTR(&score_one_method)},
    RILLET_MP_SHARED_METHODS(rillet_mp_push_method),
};
static MP_DEFINE_CONST_DICT(methods, method_table);

MP_DEFINE_CONST_OBJ_TYPE(rillet_mp_detector_type, MP_QSTR_Model, MP_TYPE_FLAG_NONE, attr, attribute,
                         locals_dict, &methods);
