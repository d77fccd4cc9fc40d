/* Damaged images and checkpoints: each is refused, or else predicts, learns and sheds safely.
 *
 * An input is the seed of a stream, which gives the configuration, and then an image. The
 * mutator trains its own images, so no corpus is needed.
 */
#include "../../src/numeric/integers.h"
#include "fuzz.h"

#define SEED_BYTES 4u
#define ROWS 24u
#define LARGEST_BUFFER 0x1000000u

static void start_seeded(stream *rows, uint32_t seed)
{
    rl_random_seed(&generator, seed);
    start_stream(rows, fuzzed_learner(seed));
    rows->first_worded_row = rows->config.learner == &rillet_braid ? below(2) : 0u;
}

/* A stored budget may be anything. */
static bool enlarge_within_reason(rillet_model *model, uint32_t bytes)
{
    return bytes <= LARGEST_BUFFER && move_and_enlarge(model, bytes);
}

/* A slot's head is magic, sequence, length, the image's CRC, fingerprint, zeros and its own CRC. */
static rillet_status load_as_checkpoint(rillet_model *model, const rillet_config *config,
                                        const uint8_t *image, uint32_t bytes)
{
    static memory slots;
    uint32_t head[8] = {0x43524C89u, 1, bytes, rillet_crc32(0, image, bytes)};
    head[7] = rillet_crc32(0, head, 7u * sizeof *head);
    memcpy(slots.slots[0], head, sizeof head);
    memcpy(slots.slots[0] + sizeof head, image, bytes);
    rillet_storage storage = storage_in(&slots);
    return rillet_load_checkpoint(model, config, &storage);
}

static bool learns(rillet_model *model, stream *rows, uint32_t count)
{
    static float shares[RILLET_MAX_CLASSES];
    for (uint32_t i = 0; i < count; i++) {
        rillet_prediction prediction = {
            .probabilities = shares, .shares = shares, .capacity = RILLET_MAX_CLASSES};
        next_row(rows);
        CHECK(rillet_predict(model, rows->values, rows->config.features, &prediction) >= 0);
        check_prediction(&prediction, model, &rows->config);
        check_novelty(model, rows);
        rillet_status status = teach(model, rows, 8, NULL);
        if (status == RILLET_NO_MEMORY) {
            return false;
        }
        CHECK(status >= 0);
    }
    check_model(model, &rows->config);
    return true;
}

static void use(rillet_model *model, stream *rows)
{
    rows->rows = below(2u * DRIFT_ROW);
    if (!learns(model, rows, ROWS)) {
        return;
    }
    uint32_t least = rillet_least_budget(model);
    CHECK(rillet_set_budget(model, least) == RILLET_OK && rillet_used_bytes(model) <= least);
    check_model(model, &rows->config);
    CHECK(rillet_set_budget(model, least + below(below(2) ? 8000 : 64)) == RILLET_OK);
    learns(model, rows, ROWS / 4u);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= SEED_BYTES) {
        return 0;
    }
    uint32_t seed, bytes = (uint32_t)size - SEED_BYTES;
    memcpy(&seed, data, SEED_BYTES);
    stream rows;
    start_seeded(&rows, seed);
    rillet_model model = {.enlarge = enlarge_within_reason};
    rillet_status status;
    if (below(8) == 0 && bytes <= SLOT_BYTES - RILLET_STORAGE_UNIT) {
        status = load_as_checkpoint(&model, &rows.config, data + SEED_BYTES, bytes);
    } else {
        move_and_enlarge(&model, bytes);
        memcpy(model.buffer, data + SEED_BYTES, bytes);
        status = rillet_adopt(&model, &rows.config, bytes, NULL, 0);
    }
    if (status == RILLET_OK) {
        use(&model, &rows);
    }
    free(model.buffer);
    return 0;
}

static size_t train(uint8_t *data, size_t most, uint32_t seed)
{
    stream rows;
    start_seeded(&rows, seed);
    rillet_model model = {.enlarge = move_and_enlarge};
    CHECK(rillet_init(&model, &rows.config) == RILLET_OK);
    learn_rows(&model, &rows, below(2) ? below(2u * DRIFT_ROW) : below(200));
    size_t bytes = rillet_used_bytes(&model);
    bytes = bytes < most - SEED_BYTES ? bytes : most - SEED_BYTES;
    memcpy(data, &seed, SEED_BYTES);
    memcpy(data + SEED_BYTES, model.buffer, bytes);
    free(model.buffer);
    return SEED_BYTES + bytes;
}

/* Most of an image is values that any bits would suit, so aim at the heads of blocks too. */
static uint32_t choose_word(const uint32_t *words, uint32_t count)
{
    const rl_arena *arena = (const rl_arena *)words;
    uint32_t offset = below(below(3) || !arena->start ? 4u * count : arena->start), blocks = 0;
    for (rl_ref ref = below(2) ? arena->start : 0u; ref && ref % 4u == 0 && ref / 4u < count;) {
        uint32_t bytes = rl_block_bytes(rl_at(arena, ref));
        offset = below(++blocks) ? offset : ref + below(below(4) ? 48 : 256);
        ref = bytes ? ref + bytes : 0u;
    }
    return offset / 4u % count;
}

/* Values that are only just accepted go wrong when they meet, so several are set at once. */
static void set_to_limit(uint32_t *words, uint32_t count)
{
    const float limits[] = {0x1p40f, 0x1p41f, 0x1p60f, 0x1p72f,
                            0x1p72f, 0x1p76f, 0x1p80f, 0x1p113f};
    uint32_t bits = rl_bits(limits[below(sizeof limits / sizeof *limits)]);
    for (uint32_t n = rl_lesser(1u + below(8), count); n > 0; n--) {
        *words++ = bits;
    }
}

static void damage(uint32_t *words, uint32_t count)
{
    const uint32_t telling[] = {0,           1,           UINT32_MAX,  0xFFFFu,     0xFFFF0000u,
                                0x7F800000u, 0x7FC00000u, 0x7F7FFFFFu, 0xFF7FFFFFu, 0x00800000u};
    uint32_t at = choose_word(words, count), *word = words + at;
    switch (below(8)) {
    case 0:
        *word ^= 1u << below(32);
        break;
    case 1:
        *word = telling[below(sizeof telling / sizeof *telling)];
        break;
    case 2:
        *word = words[choose_word(words, count)];
        break;
    case 3:
        *word += (below(9) - 4u) << below(20);
        break;
    case 4:
        *word = below(512) << 23; /* Any power of two, as a float. */
        break;
    case 5:
        *word = rl_random_next(&generator);
        break;
    case 6:
        set_to_limit(word, count - at);
        break;
    default:
        LLVMFuzzerMutate((uint8_t *)word, at + 4u < count ? 16u : 4u, at + 4u < count ? 16u : 4u);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    rl_random_seed(&generator, seed);
    if (size < SEED_BYTES + sizeof(rl_arena) || below(400) == 0) {
        return train(data, most, seed);
    }
    if (below(100) == 0) {
        return below((uint32_t)size);
    }
    for (uint32_t n = below(4) ? 1u : 3u; n > 0; n--) {
        damage((uint32_t *)(data + SEED_BYTES), (uint32_t)(size - SEED_BYTES) / 4u);
    }
    return size;
}
