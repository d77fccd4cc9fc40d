/* A saved model: a head, the names as JSON, and then a checkpoint.
 *
 * It is written as PATH.tmp, and the one before it is kept as PATH.old. So a whole file is there at
 * every moment, even on FAT, whose renaming first deletes its target. */
#include <string.h>

#include "binding.h"
#include "py/builtin.h"
#include "py/mperrno.h"
#include "py/stream.h"

#define NAMES_MAGIC 0x4E524C89ul

typedef struct {
    uint32_t magic, bytes, crc;
} names_head;

typedef struct {
    mp_obj_t path, mode, file;
    uint32_t slot_start;
    const rillet_mp_export *exported;
    rillet_mp_model *model;
} transfer;

/* Gives the bytes that were moved. */
static size_t move(mp_obj_t file, uint32_t offset, const void *buffer, size_t bytes, uint8_t way)
{
    int error = 0;
    rillet_mp_call(file, MP_QSTR_seek, mp_obj_new_int_from_uint(offset), MP_OBJ_NULL);
    size_t moved = mp_stream_rw(file, (void *)buffer, bytes, &error, way);
    if (error) {
        mp_raise_OSError(error);
    }
    return moved;
}

static bool put(mp_obj_t file, uint32_t offset, const void *from, size_t bytes)
{
    return move(file, offset, from, bytes, MP_STREAM_RW_WRITE) == bytes;
}

/* A file has only slot 0. The rest reads as blank. */
static bool read_slot(void *context, unsigned slot, uint32_t offset, void *to, uint32_t bytes)
{
    const transfer *t = context;
    memset(to, 0, bytes);
    if (slot == 0) {
        move(t->file, t->slot_start + offset, to, bytes, MP_STREAM_RW_READ);
    }
    return true;
}

static bool write_slot(void *context, unsigned slot, uint32_t offset, const void *from,
                       uint32_t bytes)
{
    const transfer *t = context;
    return slot == 0 && put(t->file, t->slot_start + offset, from, bytes);
}

static void write_file(transfer *t)
{
    rillet_mp_model *self = t->model;
    mp_obj_dict_store(self->names, MP_OBJ_NEW_QSTR(MP_QSTR_rows_refused), self->rows_refused);
    mp_obj_t json =
        rillet_mp_call(rillet_mp_import(MP_QSTR_json), MP_QSTR_dumps, self->names, MP_OBJ_NULL);
    size_t bytes;
    const char *text = mp_obj_str_get_data(json, &bytes);
    names_head head = {NAMES_MAGIC, (uint32_t)bytes, rillet_crc32(0, text, bytes)};
    t->slot_start = (uint32_t)(sizeof head + bytes);
    rillet_storage storage = {read_slot, write_slot, NULL, t,
                              (uint32_t)RILLET_SLOT_BYTES(self->config.budget)};
    bool has_names = put(t->file, 0, &head, sizeof head) && put(t->file, sizeof head, text, bytes);
    rillet_mp_check(has_names ? rillet_save_checkpoint(&self->model, &self->config, &storage)
                              : RILLET_STORAGE_FAILED);
}

static mp_obj_t read_names(transfer *t)
{
    names_head head = {0, 0, 0};
    mp_obj_t size = rillet_mp_call(t->file, MP_QSTR_seek, MP_OBJ_NEW_SMALL_INT(0),
                                   MP_OBJ_NEW_SMALL_INT(MP_SEEK_END));
    move(t->file, 0, &head, sizeof head, MP_STREAM_RW_READ);
    if (head.magic != NAMES_MAGIC || head.bytes > (mp_uint_t)mp_obj_get_int(size)) {
        rillet_mp_check(RILLET_CORRUPT_IMAGE);
    }
    uint8_t *text = m_new0(uint8_t, head.bytes);
    move(t->file, sizeof head, text, head.bytes, MP_STREAM_RW_READ);
    rillet_mp_check(rillet_crc32(0, text, head.bytes) == head.crc ? RILLET_OK
                                                                  : RILLET_CORRUPT_IMAGE);
    t->slot_start = (uint32_t)sizeof head + head.bytes;
    return rillet_mp_call(rillet_mp_import(MP_QSTR_json), MP_QSTR_loads,
                          mp_obj_new_bytearray_by_ref(head.bytes, text), MP_OBJ_NULL);
}

static void read_file(transfer *t)
{
    rillet_mp_model *self = t->model = rillet_mp_new_model(t->exported, read_names(t));
    /* Here the device's own classes have names, so none can be taken for one of the export's. */
    rillet_predecessor *predecessors = m_new(rillet_predecessor, self->config.predecessor_count);
    for (size_t i = 0; i < self->config.predecessor_count; i++) {
        predecessors[i] = self->config.predecessors[i];
        predecessors[i].most_classes = RILLET_MAX_CLASSES;
    }
    self->config.predecessors = predecessors;
    rillet_storage storage = {read_slot, write_slot, NULL, t, RILLET_MAX_BUDGET};
    rillet_mp_check(rillet_load_checkpoint(&self->model, &self->config, &storage));
    rillet_mp_check(rillet_set_budget(&self->model, self->config.budget));
}

/* Run a step, and give the exception that it raises, or None. */
static mp_obj_t failure_of(void (*step)(transfer *), transfer *t)
{
    nlr_buf_t failure;
    if (nlr_push(&failure) != 0) {
        return MP_OBJ_FROM_PTR(failure.ret_val);
    }
    step(t);
    nlr_pop();
    return mp_const_none;
}

static void open_file(transfer *t)
{
    t->file = mp_call_function_2(MP_OBJ_FROM_PTR(&mp_builtin_open_obj), t->path, t->mode);
}

static void close_file(transfer *t)
{
    mp_stream_close(t->file);
}

/* The first failure, or None. */
static mp_obj_t with_file(transfer *t, void (*use)(transfer *))
{
    mp_obj_t failure = failure_of(open_file, t);
    if (failure != mp_const_none) {
        return failure;
    }
    failure = failure_of(use, t);
    mp_obj_t closing = failure_of(close_file, t);
    return failure == mp_const_none ? closing : failure;
}

static bool is_a(mp_obj_t exception, const mp_obj_type_t *type)
{
    return exception != mp_const_none && mp_obj_exception_match(exception, MP_OBJ_FROM_PTR(type));
}

static bool is_absence(mp_obj_t failure)
{
    return is_a(failure, &mp_type_OSError) &&
           mp_obj_exception_get_value(failure) == MP_OBJ_NEW_SMALL_INT(MP_ENOENT);
}

static mp_obj_t beside(mp_obj_t path, const char *ending)
{
    return mp_binary_op(MP_BINARY_OP_ADD, path, mp_obj_new_str(ending, strlen(ending)));
}

static void remove_file(transfer *t)
{
    rillet_mp_call(rillet_mp_import(MP_QSTR_os), MP_QSTR_remove, t->path, MP_OBJ_NULL);
}

mp_obj_t rillet_mp_save(mp_obj_t self, mp_obj_t path)
{
    mp_obj_t aside = beside(path, ".tmp");
    transfer t = {.path = path, .mode = mp_obj_new_str("rb", 2), .model = MP_OBJ_TO_PTR(self)};
    /* FAT would delete the old file even if there were none to take its place. */
    mp_obj_t failure = failure_of(open_file, &t);
    bool replaces = failure == mp_const_none;
    if (replaces) {
        close_file(&t);
    } else if (!is_absence(failure)) {
        nlr_raise(failure);
    }
    t.path = aside;
    t.mode = mp_obj_new_str("w+b", 3);
    failure = with_file(&t, write_file);
    if (failure != mp_const_none) {
        failure_of(remove_file, &t);
        nlr_raise(failure);
    }
    if (replaces) {
        rillet_mp_call(rillet_mp_import(MP_QSTR_os), MP_QSTR_rename, path, beside(path, ".old"));
    }
    return rillet_mp_call(rillet_mp_import(MP_QSTR_os), MP_QSTR_rename, aside, path);
}

mp_obj_t rillet_mp_load(const rillet_mp_export *exported, mp_obj_t path)
{
    static const char *const endings[] = {"", ".tmp", ".old"};
    mp_obj_t reason = mp_const_none;
    for (size_t i = 0; i < MP_ARRAY_SIZE(endings); i++) {
        transfer t = {.path = beside(path, endings[i]),
                      .mode = mp_obj_new_str("rb", 2),
                      .exported = exported};
        mp_obj_t failure = with_file(&t, read_file);
        if (failure == mp_const_none) {
            return MP_OBJ_FROM_PTR(t.model);
        }
        if (!is_a(failure, &mp_type_OSError) && !is_a(failure, &mp_type_ValueError)) {
            nlr_raise(failure);
        }
        if (t.model) {
            m_del(uint8_t, t.model->model.buffer, t.model->exported->budget);
        }
        reason = reason == mp_const_none || (is_absence(reason) && !is_absence(failure)) ? failure
                                                                                         : reason;
        if (i > 0 && is_absence(reason)) {
            break; /* A file that was deleted is not brought back. */
        }
    }
    nlr_raise(reason);
}
