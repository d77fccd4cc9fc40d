/* Adopts an image, teaches it rows and reports what that gave and cost, through files on the host.
 *
 * "request" is a request, the image, the front end's buffer, then a target, a lesson and the
 * values for each row. With a front end, the samples up to its window's end replace the values.
 * "reply" is a result for each row, the front end's buffer, the image, then a summary.
 */
#include "board.h"
#include "rillet.h"

#define PAINT 0xA5C3E1F0u

/* One row in this many is also predicted apart: alone, and if of floats in both ways with its
 * shares. It is a prime, so that it falls in step with no stream's hours or days. */
#define PREDICTION_ROWS 17u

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

enum {
    TEACH,
    SAVE,  /* The reply has the two slots in place of the image. */
    REBOOT /* The request has. The rest of the API is tried too. */
};

typedef struct {
    uint32_t image_bytes, rows, value_bytes;
    uint32_t errand;
} request;

/* A number is as wide as the row's values. */
typedef union {
    uint32_t label;
    float narrow;
    double wide;
} target;

typedef struct {
    float weight;
    uint32_t further; /* The samples, or the terms after the values. */
} lesson;

typedef struct {
    uint16_t label, starts;
    float values[];
} sample;

typedef struct {
    uint32_t label, answer_digest, shares_digest, instructions;
    uint32_t window_digest, window_instructions, predicting_instructions;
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
    float *probabilities, *shares;
    uint8_t *slots;
    rillet_signal signal;
    void *ring;
    uint32_t ring_bytes;
} bench;

extern const rillet_config model_config;
extern const rillet_signal_config model_signal_config;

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
    require(!length || board_ask_host(operation, arguments) == 0);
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

static uint32_t digest_of(const float *numbers, size_t count)
{
    uint32_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        union {
            float value;
            uint32_t bits;
        } both = {.value = numbers[i]};
        digest += both.bits * (2u * i + 1u);
    }
    return digest;
}

#ifdef HAS_VALUES
/* Of the doubles that the host makes of them. */
static uint32_t digest_of_answer(const rillet_prediction *prediction, size_t classes)
{
    union {
        double sums[3];
        float words[6];
    } both = {.sums = {(double)prediction->value + (double)prediction->rests[0],
                       (double)prediction->low + (double)prediction->rests[1],
                       (double)prediction->high + (double)prediction->rests[2]}};
    (void)classes;
    return prediction->label == RILLET_NO_LABEL ? 0u : digest_of(both.words, 6);
}

#define TARGET_BYTES(b) ((b)->asked.value_bytes)
#define LEARN(model, values, features, truth, ...)                                                 \
    rillet_learn_value(model, values, features, (truth).narrow, __VA_ARGS__)
#define LEARN_DOUBLES(model, values, features, truth, ...)                                         \
    rillet_learn_value_doubles(model, values, features, (truth).wide, __VA_ARGS__)
#else
/* A task leaves the fields of the others at 0, which adds nothing. */
static uint32_t digest_of_answer(const rillet_prediction *prediction, size_t classes)
{
    return digest_of(prediction->probabilities, classes) + digest_of(&prediction->score, 1);
}

#define TARGET_BYTES(b) sizeof(uint32_t)
#define LEARN(model, values, features, truth, ...)                                                 \
    rillet_learn(model, values, features, (uint16_t)(truth).label, __VA_ARGS__)
#define LEARN_DOUBLES(model, values, features, truth, ...)                                         \
    rillet_learn_doubles(model, values, features, (uint16_t)(truth).label, __VA_ARGS__)
#endif

#ifdef HAS_FRONT_END
#define ROW_LENGTH(given) model_config.features

static void start_signal(bench *b)
{
    require(rillet_signal_start(&b->signal, &model_signal_config, b->ring, b->ring_bytes) ==
            RILLET_OK);
}

/* A window's work is that of its last hop, since windows overlap and some are not learned. */
static inline __attribute__((always_inline)) const void *read_row(bench *b, const lesson *given,
                                                                  uint32_t idle, result *got)
{
    sample *next = b->values;
    size_t channels = model_signal_config.channels;
    rillet_status status = RILLET_OK;
    for (uint32_t left = given->further; left; left--) {
        transfer(READ, b->in, next, sizeof *next + channels * sizeof(float));
        if (next->starts) {
            start_signal(b);
        }
        uint32_t ticks = board_ticks();
        status = rillet_signal_push(&b->signal, next->values, channels, next->label);
        ticks = board_ticks() - ticks;
        got->window_instructions +=
            left <= model_signal_config.hop ? board_instructions(ticks - idle) : 0u;
    }
    bool is_due = status == RILLET_WINDOW_READY && b->signal.label == next->label;
    got->window_digest = digest_of(b->signal.features, model_config.features) + !is_due;
#ifdef HAS_VALUES
    /* A target that is a double can only be given with a row of doubles. */
    if (b->asked.value_bytes == sizeof(double)) {
        for (size_t j = 0; j < model_config.features; j++) {
            ((double *)b->values)[j] = (double)b->signal.features[j];
        }
        return b->values;
    }
#endif
    return b->signal.features;
}
#else
#define ROW_LENGTH(given) (model_config.features + (given)->further)

static const void *read_row(bench *b, const lesson *given, uint32_t idle, result *got)
{
    (void)idle, (void)got;
    transfer(READ, b->in, b->values, ROW_LENGTH(given) * b->asked.value_bytes);
    return b->values;
}
#endif

static inline __attribute__((always_inline))
uint32_t count_prediction(bench *b, const void *values, size_t length,
                          rillet_prediction *prediction, uint32_t idle)
{
    bool narrow = b->asked.value_bytes == sizeof(float);
    uint32_t ticks = board_ticks();
    rillet_status status = narrow ? rillet_predict(&b->model, values, length, prediction)
                                  : rillet_predict_doubles(&b->model, values, length, prediction);
    ticks = board_ticks() - ticks;
    require(status >= 0);
    return board_instructions(ticks - idle);
}

static __attribute__((noinline)) void teach_rows(bench *b)
{
    size_t features = model_config.features;
    bool narrow = b->asked.value_bytes == sizeof(float);
    rillet_prediction prediction;
    prediction.probabilities = b->probabilities;
    prediction.capacity = features > RILLET_MAX_CLASSES ? features : RILLET_MAX_CLASSES;
    prediction.score = 0.0f;
    uint32_t idle = board_ticks();
    idle = board_ticks() - idle;
    paint_stack();
    require(rillet_adopt(&b->model, &model_config, b->asked.image_bytes, NULL, 0) == RILLET_OK);
    for (uint32_t i = 0; i < b->asked.rows; i++) {
        target truth;
        lesson given;
        rillet_usage usage;
        result got;
        uint32_t apart[2] = {0, 0};
        transfer(READ, b->in, &truth, TARGET_BYTES(b));
        transfer(READ, b->in, &given, sizeof given);
        got.shares_digest = got.window_digest = got.window_instructions = 0;
        got.predicting_instructions = 0;
        const void *values = read_row(b, &given, idle, &got);
        size_t length = ROW_LENGTH(&given);
        rillet_get_usage(&b->model, &usage);
        prediction.shares = NULL;
        if (i % PREDICTION_ROWS == 0) {
            got.predicting_instructions = count_prediction(b, values, length, &prediction, idle);
        }
        if (i % PREDICTION_ROWS == 0 && narrow) {
            prediction.shares = b->shares;
            require(rillet_predict(&b->model, values, length, &prediction) >= 0);
            apart[0] = digest_of_answer(&prediction, usage.classes);
            got.shares_digest = digest_of(b->shares, features);
            require(rillet_predict_image(model_config.learner, b->model.buffer, values, length,
                                         &prediction, b->scratch,
                                         RILLET_SCRATCH_BYTES(features, usage.classes)) >= 0);
            apart[1] = digest_of_answer(&prediction, usage.classes);
            require(got.shares_digest == digest_of(b->shares, features));
        }
        prediction.shares = NULL;
        uint32_t ticks = board_ticks();
        rillet_status status =
            narrow ? LEARN(&b->model, values, length, truth, given.weight, &prediction)
                   : LEARN_DOUBLES(&b->model, values, length, truth, given.weight, &prediction);
        ticks = board_ticks() - ticks;
        got.label = prediction.label;
        got.answer_digest = digest_of_answer(&prediction, usage.classes);
        got.instructions = board_instructions(ticks - idle);
        require(status >= 0 && apart[0] == apart[1] &&
                (i % PREDICTION_ROWS != 0 || !narrow || apart[0] == got.answer_digest));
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
static __attribute__((noinline)) void use_slots(bench *b)
{
    rillet_storage storage = {read_slot, write_slot, NULL, b->slots,
                              RILLET_SLOT_BYTES(model_config.budget)};
    paint_stack();
    require((b->asked.errand == SAVE
                 ? rillet_save_checkpoint(&b->model, &model_config, &storage)
                 : rillet_load_checkpoint(&b->model, &model_config, &storage)) == RILLET_OK);
    note_stack(b);
}

/* This spoils the image. */
static __attribute__((noinline)) void try_the_rest(bench *b)
{
    paint_stack();
    require(rillet_set_budget(&b->model, rillet_least_budget(&b->model)) == RILLET_OK &&
            rillet_known_answer(&b->model, &model_config, b->values, &b->found.known_answer) ==
                RILLET_OK);
#ifdef HAS_FRONT_END
    b->found.known_answer ^= rillet_signal_known_answer(&b->signal, b->values);
#endif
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
    b.probabilities = take(&memory, RILLET_MAX_CLASSES * sizeof(float));
    b.shares = take(&memory, model_config.features * sizeof(float));
    b.scratch = take(&memory, RILLET_SCRATCH_BYTES(model_config.features, RILLET_MAX_CLASSES));
#ifdef HAS_FRONT_END
    b.ring_bytes = rillet_signal_bytes(&model_signal_config);
    b.ring = take(&memory, b.ring_bytes);
    start_signal(&b);
#endif
    /* A row's terms run on into the slots, which no errand with rows uses. */
    b.values = take(&memory, model_config.features * sizeof(double));
    b.slots = memory;
    b.in = open_file("request", sizeof "request" - 1u, READ_BINARY);
    b.out = open_file("reply", sizeof "reply" - 1u, WRITE_BINARY);
    transfer(READ, b.in, &b.asked, sizeof b.asked);
    uint32_t errand = b.asked.errand, slots_bytes = 2u * RILLET_SLOT_BYTES(model_config.budget);
    transfer(READ, b.in, errand == REBOOT ? b.slots : b.model.buffer, b.asked.image_bytes);
    transfer(READ, b.in, b.ring, b.ring_bytes);
    if (errand != REBOOT) {
        teach_rows(&b);
    }
    if (errand != TEACH) {
        use_slots(&b);
    }
    transfer(WRITE, b.out, b.ring, b.ring_bytes);
    transfer(WRITE, b.out, errand == SAVE ? b.slots : b.model.buffer,
             errand == SAVE ? slots_bytes : rillet_used_bytes(&b.model));
    if (errand == REBOOT) {
        try_the_rest(&b);
    }
    transfer(WRITE, b.out, &b.found, sizeof b.found);
    return 0;
}
