/* Adopts an image, teaches it rows and reports what that gave and cost, through files on the host.
 *
 * "request" is a request, the image, then a lesson and the values for each row.
 * "reply" is a result for each row, a summary, then the image.
 */
#include "board.h"
#include "rillet.h"

#define PAINT 0xA5C3E1F0u

/* One row of floats in this many is also predicted apart, in both ways. */
#define PREDICTION_ROWS 16u

enum {
    OPEN = 1,
    WRITE = 5,
    READ = 6,
    EXIT = 0x20,
    READ_BINARY = 1,
    WRITE_BINARY = 5,
    APPLICATION_EXIT = 0x20026,
    FAILED = 2
};

typedef struct {
    uint32_t image_bytes, rows, value_bytes;
    uint32_t tries_the_rest; /* Of the API, which spoils the image. */
} request;

typedef struct {
    uint32_t label;
    float weight;
} lesson;

typedef struct {
    uint32_t label, probabilities_digest, instructions;
} result;

typedef struct {
    uint32_t stack_bytes, known_answer;
} summary;

typedef struct {
    intptr_t in, out;
    request asked;
    summary found;
    rillet_model model;
    void *values, *scratch;
    float *probabilities;
    uint8_t *slots;
} bench;

extern const rillet_config model_config;

void harness_exit(int status)
{
    uintptr_t arguments[] = {APPLICATION_EXIT, (uintptr_t)status};
    board_ask_host(EXIT, arguments);
}

static void require(bool condition)
{
    if (!condition) {
        harness_exit(FAILED);
    }
}

static intptr_t open_file(const char *name, uintptr_t length, uintptr_t mode)
{
    uintptr_t arguments[] = {(uintptr_t)name, mode, length};
    return board_ask_host(OPEN, arguments);
}

static void transfer(uintptr_t operation, intptr_t file, void *bytes, uintptr_t length)
{
    uintptr_t arguments[] = {(uintptr_t)file, (uintptr_t)bytes, length};
    require(board_ask_host(operation, arguments) == 0);
}

static inline __attribute__((always_inline)) void paint_stack(void)
{
    for (volatile uint32_t *word = board_stack_end; word < board_stack_pointer(); word++) {
        *word = PAINT;
    }
}

/* The depth of all that the caller has called since it painted. */
static inline __attribute__((always_inline)) void note_stack(bench *b)
{
    const volatile uint32_t *word = board_stack_end;
    while (*word == PAINT) {
        word++;
    }
    uint32_t bytes = (uint32_t)((uintptr_t)board_stack_pointer() - (uintptr_t)word);
    b->found.stack_bytes = bytes > b->found.stack_bytes ? bytes : b->found.stack_bytes;
}

static uint32_t digest_of(const float *probabilities, size_t classes)
{
    uint32_t digest = 0;
    for (size_t c = 0; c < classes; c++) {
        union {
            float value;
            uint32_t bits;
        } both = {.value = probabilities[c]};
        digest += both.bits * (2u * c + 1u);
    }
    return digest;
}

static __attribute__((noinline)) void teach_rows(bench *b)
{
    size_t features = model_config.features;
    bool narrow = b->asked.value_bytes == sizeof(float);
    rillet_prediction prediction = {0, b->probabilities, RILLET_MAX_CLASSES};
    uint32_t idle = board_ticks();
    idle = board_ticks() - idle;
    paint_stack();
    require(rillet_adopt(&b->model, &model_config, b->asked.image_bytes, NULL, 0) == RILLET_OK);
    for (uint32_t i = 0; i < b->asked.rows; i++) {
        lesson given;
        rillet_usage usage;
        result got;
        uint32_t apart[2] = {0, 0};
        transfer(READ, b->in, &given, sizeof given);
        transfer(READ, b->in, b->values, features * b->asked.value_bytes);
        rillet_get_usage(&b->model, &usage);
        if (i % PREDICTION_ROWS == 0 && narrow) {
            require(rillet_predict(&b->model, b->values, features, &prediction) >= 0);
            apart[0] = digest_of(b->probabilities, usage.classes);
            require(rillet_predict_image(model_config.learner, b->model.buffer, b->values, features,
                                         &prediction, b->scratch,
                                         RILLET_SCRATCH_BYTES(features, usage.classes)) >= 0);
            apart[1] = digest_of(b->probabilities, usage.classes);
        }
        uint16_t label = (uint16_t)given.label;
        uint32_t ticks = board_ticks();
        rillet_status status =
            narrow ? rillet_learn(&b->model, b->values, features, label, given.weight, &prediction)
                   : rillet_learn_doubles(&b->model, b->values, features, label, given.weight,
                                          &prediction);
        ticks = board_ticks() - ticks;
        got.label = prediction.label;
        got.probabilities_digest = digest_of(b->probabilities, usage.classes);
        got.instructions = board_instructions(ticks - idle);
        require(status >= 0 && apart[0] == apart[1] &&
                (i % PREDICTION_ROWS != 0 || !narrow || apart[0] == got.probabilities_digest));
        transfer(WRITE, b->out, &got, sizeof got);
    }
    note_stack(b);
}

static void copy(volatile uint8_t *to, const uint8_t *from, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++) {
        to[i] = from[i];
    }
}

static bool read_slot(void *slots, unsigned slot, uint32_t offset, void *to, uint32_t bytes)
{
    copy(to, (uint8_t *)slots + slot * RILLET_SLOT_BYTES(model_config.budget) + offset, bytes);
    return true;
}

static bool write_slot(void *slots, unsigned slot, uint32_t offset, const void *from,
                       uint32_t bytes)
{
    copy((uint8_t *)slots + slot * RILLET_SLOT_BYTES(model_config.budget) + offset, from, bytes);
    return true;
}

/* The calls that no row makes have their stack measured too. */
static __attribute__((noinline)) void try_the_rest(bench *b)
{
    rillet_storage storage = {read_slot, write_slot, NULL, b->slots,
                              RILLET_SLOT_BYTES(model_config.budget)};
    paint_stack();
    require(rillet_save_checkpoint(&b->model, &model_config, &storage) == RILLET_OK &&
            rillet_load_checkpoint(&b->model, &model_config, &storage) == RILLET_OK &&
            rillet_set_budget(&b->model, rillet_least_budget(&b->model)) == RILLET_OK &&
            rillet_known_answer(&b->model, &model_config, b->values, &b->found.known_answer) ==
                RILLET_OK);
    note_stack(b);
}

static void *take(uint8_t **memory, uint32_t bytes)
{
    uint8_t *taken = *memory;
    *memory += (bytes + 7u) / 8u * 8u;
    return taken;
}

int harness(void)
{
    static bench b;
    uint8_t *memory = (uint8_t *)board_free_memory;
    b.model.buffer = take(&memory, model_config.budget);
    b.model.capacity = model_config.budget;
    b.values = take(&memory, model_config.features * sizeof(double));
    b.probabilities = take(&memory, RILLET_MAX_CLASSES * sizeof(float));
    b.scratch = take(&memory, RILLET_SCRATCH_BYTES(model_config.features, RILLET_MAX_CLASSES));
    b.slots = memory;
    b.in = open_file("request", sizeof "request" - 1u, READ_BINARY);
    b.out = open_file("reply", sizeof "reply" - 1u, WRITE_BINARY);
    transfer(READ, b.in, &b.asked, sizeof b.asked);
    transfer(READ, b.in, b.model.buffer, b.asked.image_bytes);
    teach_rows(&b);
    if (b.asked.tries_the_rest) {
        try_the_rest(&b);
    }
    transfer(WRITE, b.out, &b.found, sizeof b.found);
    transfer(WRITE, b.out, b.model.buffer, rillet_used_bytes(&b.model));
    return 0;
}
