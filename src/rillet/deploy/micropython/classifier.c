/* The Model type of a classifier. */
#include "binding.h"

static mp_obj_t predict_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    uint16_t label = rillet_mp_predict(self, x, NULL, 0).label;
    return label == RILLET_NO_LABEL ? mp_const_none : rillet_mp_item(self->labels, label);
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_one_method, predict_one);

static mp_obj_t predict_proba_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    size_t classes = rillet_mp_length(self->labels);
    float *probabilities = m_new(float, classes);
    bool knows = rillet_mp_predict(self, x, probabilities, classes).label != RILLET_NO_LABEL;
    mp_obj_t shares = knows ? rillet_mp_shares(self->labels, probabilities) : mp_obj_new_dict(0);
    m_del(float, probabilities, classes);
    return shares;
}
static MP_DEFINE_CONST_FUN_OBJ_2(predict_proba_one_method, predict_proba_one);

static mp_obj_t novelty_one(mp_obj_t model, mp_obj_t x)
{
    rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    if (!self->exported->novelty) {
        mp_raise_msg(&mp_type_AttributeError, MP_ERROR_TEXT("only braid has novelty_one"));
    }
    float novelty = 1.0f;
    rillet_mp_encode_row(self, x, mp_const_none);
    rillet_mp_check(self->exported->novelty(&self->model, self->row, self->length, &novelty));
    return mp_obj_new_float((mp_float_t)novelty);
}
static MP_DEFINE_CONST_FUN_OBJ_2(novelty_one_method, novelty_one);

static mp_obj_t learn_one(size_t count, const mp_obj_t *positional, mp_map_t *keywords)
{
    mp_arg_val_t given[3];
    rillet_mp_model *self = rillet_mp_read_lesson(count, positional, keywords, given);
    float weight = rillet_mp_weight(given[2].u_obj);
    mp_obj_t new_names = mp_obj_new_list(0, NULL);
    rillet_mp_encode_row(self, given[0].u_obj, new_names);
    uint16_t label = rillet_mp_encode_label(self, given[1].u_obj, new_names);
    if (weight == 0) {
        return mp_const_none;
    }
    if (label == RILLET_NO_LABEL ||
        rillet_mp_learn(self, label, weight, new_names) == RILLET_CLASS_REFUSED) {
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

static void attribute(mp_obj_t model, qstr name, mp_obj_t *result)
{
    const rillet_mp_model *self = MP_OBJ_TO_PTR(model);
    if (name == MP_QSTR_classes && result[0] == MP_OBJ_NULL) {
        result[0] = mp_call_function_1(MP_OBJ_FROM_PTR(&mp_type_list), self->labels);
    } else {
        rillet_mp_attribute(model, name, result);
    }
}

static const mp_rom_map_elem_t method_table[] = {
    {MP_ROM_QSTR(MP_QSTR_learn_one), MP_ROM_PTR(&learn_one_method)},
    {MP_ROM_QSTR(MP_QSTR_novelty_one), MP_ROM_PTR(&novelty_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_one), MP_ROM_PTR(&predict_one_method)},
    {MP_ROM_QSTR(MP_QSTR_predict_proba_one), MP_ROM_PTR(&predict_proba_one_method)},
    RILLET_MP_SHARED_METHODS(rillet_mp_push_method),
};
static MP_DEFINE_CONST_DICT(methods, method_table);

MP_DEFINE_CONST_OBJ_TYPE(rillet_mp_classifier_type, MP_QSTR_Model, MP_TYPE_FLAG_NONE, attr,
                         attribute, locals_dict, &methods);
