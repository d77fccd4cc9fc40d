/* The methods of a model that has a front end. */
#include <math.h>

#include "binding.h"

static rillet_mp_model *with_front_end(mp_obj_t model)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    if (!self->exported->push) {
        mp_raise_ValueError(MP_ERROR_TEXT("the model has no front end: train it with --window"));
    }
    return self;
}

mp_obj_t rillet_mp_new_recording(mp_obj_t model)
{
    rillet_mp_model *self = with_front_end(model);
    rillet_mp_check(
        self->exported->start_signal(&self->signal, self->model.buffer, self->exported->budget));
    self->last_label = mp_const_none;
    return mp_const_none;
}

rillet_mp_model *rillet_mp_read_sample(size_t count, const mp_obj_t *positional, mp_map_t *keywords,
                                       mp_arg_val_t given[2])
{
    static const mp_arg_t parameters[] = {
        {MP_QSTR_sample, MP_ARG_REQUIRED | MP_ARG_OBJ, {.u_obj = MP_OBJ_NULL}},
        {MP_QSTR_label, MP_ARG_OBJ, {.u_rom_obj = MP_ROM_NONE}},
    };
    mp_arg_parse_all(count - 1u, positional + 1, keywords, MP_ARRAY_SIZE(parameters), parameters,
                     given);
    rillet_mp_model *self = with_front_end(positional[0]);
    size_t channels = self->signal.channels;
    if (mp_obj_is_type(given[0].u_obj, &mp_type_dict) ||
        rillet_mp_length(given[0].u_obj) != channels) {
        mp_raise_ValueError(MP_ERROR_TEXT("a sample is a list with one value for each channel"));
    }
    float *sample = (void *)self->row; /* It is free between calls, and far longer. */
    for (size_t j = 0; j < channels; j++) {
        mp_obj_t value = rillet_mp_item(given[0].u_obj, j);
        sample[j] = value == mp_const_none ? NAN : (float)mp_obj_get_float(value);
    }
    return self;
}

mp_obj_t rillet_mp_push_sample(rillet_mp_model *self, uint16_t code)
{
    if (self->exported->push(&self->signal, (void *)self->row, self->signal.channels, code) !=
        RILLET_WINDOW_READY) {
        return mp_const_none;
    }
    mp_obj_t window[2] = {mp_obj_new_list(0, NULL),
                          self->signal.label == RILLET_NO_LABEL ? mp_const_none : self->last_label};
    for (size_t j = 0; j < self->config.features; j++) {
        mp_obj_list_append(window[0], mp_obj_new_float((mp_float_t)self->signal.features[j]));
    }
    return mp_obj_new_tuple(2, window);
}

mp_obj_t rillet_mp_push(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    mp_arg_val_t given[2];
    rillet_mp_model *self = rillet_mp_read_sample(count, positional, keywords, given);
    mp_obj_t label = given[1].u_obj;
    /* The core only has to tell one label from the one before. */
    self->label_parity ^= !mp_obj_equal(label, self->last_label);
    self->last_label = label;
    return rillet_mp_push_sample(self,
                                 label == mp_const_none ? RILLET_NO_LABEL : self->label_parity);
}
