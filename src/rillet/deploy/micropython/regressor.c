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

static mp_obj_t learn_one(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    mp_arg_val_t given[3];
    rillet_mp_model *self = rillet_mp_read_lesson(count, positional, keywords, given);
    float weight = rillet_mp_weight(given[2].u_obj);
    mp_obj_t new_names = mp_obj_new_list(0, NULL);
    rillet_mp_encode_row(self, given[0].u_obj, new_names);
    double target;
    if (read_target(given[1].u_obj, &target) && weight > 0) {
        rillet_mp_add_names(new_names);
        rillet_status status = rillet_learn_value_doubles(
            &self->model, self->row, self->config.features, target, weight, NULL);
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
