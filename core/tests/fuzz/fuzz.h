/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include "../../src/numeric/fp.h"
#include "../streams.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* For a target whose input spells out what it does. */
static struct {
    const uint8_t *at, *end;
} input;

static inline void start_input(const uint8_t *data, size_t size)
{
    input.at = data;
    input.end = data + size;
}

static inline bool has_input(void)
{
    return input.at < input.end;
}

/* Zeros, once the input has run out. */
static inline uint32_t take(size_t bytes)
{
    uint32_t word = 0;
    for (size_t i = 0; i < bytes && has_input(); i++) {
        word |= (uint32_t)*input.at++ << 8u * i;
    }
    return word;
}

static inline float take_float(void)
{
    return rl_from_bits(take(4));
}

/* To hunt in one learner, set FUZZED_LEARNER to its position in LEARNERS. */
static inline const rillet_learner *fuzzed_learner(uint32_t choice)
{
    const char *only = getenv("FUZZED_LEARNER");
    return LEARNERS[(only ? (uint32_t)atoi(only) : choice) % LEARNER_COUNT];
}

/* Two slots in memory. The power fails once `writes_left` runs out. */
#define SLOT_BYTES RILLET_SLOT_BYTES(0x10000u)
typedef struct {
    uint8_t slots[2][SLOT_BYTES];
    uint32_t writes_left;
} memory;

static inline bool read_memory(void *from, unsigned slot, uint32_t offset, void *to, uint32_t bytes)
{
    CHECK(slot < 2 && offset <= SLOT_BYTES && bytes <= SLOT_BYTES - offset);
    memcpy(to, ((memory *)from)->slots[slot] + offset, bytes);
    return true;
}

static inline bool write_memory(void *context, unsigned slot, uint32_t offset, const void *from,
                                uint32_t bytes)
{
    memory *to = context;
    CHECK(slot < 2 && offset <= SLOT_BYTES && bytes <= SLOT_BYTES - offset);
    bool powered = to->writes_left-- > 0;
    memcpy(to->slots[slot] + offset, from, powered ? bytes : bytes / 2u);
    return powered;
}

static inline rillet_storage storage_in(memory *slots)
{
    return (rillet_storage){read_memory, write_memory, NULL, slots, SLOT_BYTES};
}

static inline uint32_t crc_of(const rillet_model *model)
{
    return rillet_crc32(0, model->buffer, rillet_used_bytes(model));
}

/* A model that has been started keeps to its budget, and could be saved and loaded again. */
static inline void check_model(const rillet_model *model, const rillet_config *config)
{
    rillet_usage usage = usage_of(model);
    CHECK(usage.used_bytes <= usage.peak_bytes && usage.peak_bytes <= usage.budget_bytes);
    CHECK(rillet_validate(config, model->buffer, usage.used_bytes, NULL, 0) == RILLET_OK);
    check_arena(model->buffer);
}

/* Any other learner than Braid refuses. */
static inline void check_novelty(rillet_model *model, const stream *rows)
{
    float novelty = 0;
    rillet_status status = rillet_novelty(model, rows->values, rows->config.features, &novelty);
    CHECK(status == (model->learner == &rillet_braid ? RILLET_OK : RILLET_BAD_ARGUMENT));
    CHECK(novelty >= 0 && novelty <= 1);
}

#endif
