/* The Model type of a regressor. */
#include "binding.h"

/* The core takes a larger target for a missing one. */
#define LARGEST_TARGET ((double)0x1p110f)

static mp_obj_t sum_of(float rounded, float rest)
{
    return mp_obj_new_float((mp_float_t)rounded + (mp_float_t)rest);
}

static mp_obj_t predict_one(mp_obj_t model, mp_obj_t x)
{
    rillet_prediction found = rillet_mp_predict(MP_OBJ_TO_PTR(model), x, NULL, 0);
    return sum_of(found.value, found.rests[0]);
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_one_method, predict_one);

static mp_obj_t predict_interval_one(mp_obj_t model, mp_obj_t x)
{
    rillet_prediction found = rillet_mp_predict(MP_OBJ_TO_PTR(model), x, NULL, 0);
    mp_obj_t ends[] = {sum_of(found.low, found.rests[1]), sum_of(found.high, found.rests[2])};
    return mp_obj_new_tuple(2, ends);
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_interval_one_method, predict_interval_one);

/* False if it is missing. */
static bool read_target(mp_obj_t y, double *target)
{
    *target = rillet_mp_number("target", MP_OBJ_NEW_QSTR(MP_QSTR_y), y);
    return *target >= -LARGEST_TARGET && *target <= LARGEST_TARGET;
}

static void read_interval(mp_obj_t interval, double *low, double *high)
{
    mp_obj_t *ends;
    mp_obj_get_array_fixed_n(interval, 2, &ends);
    *low = (double)mp_obj_get_float(ends[0]);
    *high = (double)mp_obj_get_float(ends[1]);
    if (!(*low <= *high)) {
        mp_raise_ValueError(MP_ERROR_TEXT("interval is not a low and a high end"));
    }
}

static mp_obj_t learn_one(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    static const mp_arg_t parameters[] = {
        {MP_QSTR_x, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_y, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_weight, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_INT(1)}},
        {MP_QSTR_interval, MP_ARG_KW_ONLY | MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_val_t given[MP_ARRAY_SIZE(parameters)];
    mp_arg_parse_all(count - 1u, positional + 1, keywords, MP_ARRAY_SIZE(parameters), parameters,
                     given);
    rillet_mp_model *self = MP_OBJ_TO_PTR(positional[0]);
    float weight = rillet_mp_weight(given[2].u_obj);
    bool is_late = given[3].u_obj != mp_const_none;
    double target, low = 0, high = 0;
    if (is_late) {
        read_interval(given[3].u_obj, &low, &high);
    }
    mp_obj_t new_names = mp_obj_new_list(0, NULL);
    rillet_mp_encode_row(self, given[0].u_obj, new_names);
    if (read_target(given[1].u_obj, &target) && weight > 0) {
        rillet_mp_add_names(new_names);
        rillet_model *model = &self->model;
        size_t features = self->config.features;
        rillet_status status =
            is_late
                ? rillet_learn_late_doubles(model, self->row, features, target, weight, low, high)
                : rillet_learn_value_doubles(model, self->row, features, target, weight, NULL);
        rillet_mp_end_lesson(status, new_names);
    }
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_KW(learn_one_method, 1, learn_one);

/* A window's target is the latest among its samples. */
static mp_obj_t push(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    mp_arg_val_t given[2];
    rillet_mp_model *self = rillet_mp_read_sample(count, positional, keywords, given);
    double target;
    if (read_target(given[1].u_obj, &target)) {
        self->last_label = given[1].u_obj;
        self->samples_left = self->signal.window;
    } else if (self->samples_left && !--self->samples_left) {
        self->last_label = mp_const_none;
    }
    return rillet_mp_push_sample(self, 0); /* With one code, each window gets `last_label`. */
}
static MP_DEFINE_CONST_FUN_OBJ_KW(push_method, 1, push);

static const mp_rom_map_elem_t method_table[] = {
    {MP_ROM_QSTR(MP_QSTR_learn_one), MP_ROM_PTR(&learn_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_interval_one), MP_ROM_PTR(&predict_interval_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_one), MP_ROM_PTR(&predict_one_method)},
    RILLET_MP_SHARED_METHODS(push_method),
};
static MP_DEFINE_CONST_DICT(methods, method_table);

MP_DEFINE_CONST_OBJ_TYPE(rillet_mp_regressor_type, MP_QSTR_Model, MP_TYPE_FLAG_NONE, attr,
                         rillet_mp_attribute, locals_dict, &methods);
