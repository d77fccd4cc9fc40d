/* A device's life on any flash: it learns, saves, loses power, and gets other firmware. Unless its
 * storage is damaged, it comes back with the last save that succeeded or a later one that it tried.
 */
#include "../../src/device/slots.h"
#include "../flash.h"
#include "fuzz.h"

#define CAPACITY 12288u
#define MOST_FIRMWARES 4u
#define MOST_CALLS 40u

typedef struct {
    rillet_config config;
    uint16_t categories[MOST_FEATURES];
    rillet_predecessor predecessors[MOST_FIRMWARES];
} firmware;

static struct {
    medium flash;
    stream rows;
    rillet_model model;
    firmware firmwares[MOST_FIRMWARES];
    uint32_t built, running;
    /* The checksums of what a boot may bring back. The first is of a save that succeeded. */
    uint32_t promised[MOST_CALLS + 1u], promises;
} now;

static rillet_status load(void)
{
    rillet_storage storage = storage_on(&now.flash);
    memset(now.model.buffer, 0xA5, CAPACITY);
    now.model.learner = NULL;
    return rillet_load_checkpoint(&now.model, &now.rows.config, &storage);
}

static void boot(void)
{
    rillet_status status = load();
    bool is_promised = !now.promises;
    for (uint32_t i = 0; status == RILLET_OK && i < now.promises; i++) {
        is_promised |= crc_of(&now.model) == now.promised[i];
    }
    CHECK(is_promised);
    CHECK(status == RILLET_OK || rillet_init(&now.model, &now.rows.config) == RILLET_OK);
}

static void learn(void)
{
    learn_rows(&now.model, &now.rows, take(1) % 32u);
}

static void save(void)
{
    rillet_storage storage = storage_on(&now.flash);
    bool is_cut = take(1) % 2u;
    now.flash.bytes_left = is_cut ? (long)take(2) % (4L * now.flash.slot_bytes) : NEVER;
    uint32_t crc = crc_of(&now.model);
    rillet_status status = rillet_save_checkpoint(&now.model, &now.rows.config, &storage);
    CHECK(crc_of(&now.model) == crc);
    CHECK(status == RILLET_OK || (is_cut && status == RILLET_STORAGE_FAILED) ||
          (status == RILLET_STORAGE_FAILED && (now.flash.unreadable[0] | now.flash.unreadable[1])));
    now.flash.bytes_left = NEVER;
    now.promises = status == RILLET_OK ? 0u : now.promises;
    if (status == RILLET_OK || now.promises) {
        now.promised[now.promises++] = crc;
    }
}

static void run_firmware(uint32_t number)
{
    firmware *chosen = now.firmwares + (now.running = number);
    now.rows.config = chosen->config;
    now.rows.config.categories = chosen->categories;
    now.rows.config.predecessors = chosen->predecessors;
    now.rows.classes = chosen->config.closed_classes ? chosen->config.classes : MOST_CLASSES;
    now.promises = 0;
    boot();
}

static void roll_back(void)
{
    run_firmware(take(1) % now.built);
}

/* It has more classes and categories, and another budget. It may take over the checkpoints. */
static void update(void)
{
    if (now.built == MOST_FIRMWARES) {
        return;
    }
    firmware *later = now.firmwares + now.built;
    *later = now.firmwares[now.running];
    rillet_config *config = &later->config;
    rillet_predecessor earlier = {config->model_fingerprint, config->names_fingerprint,
                                  (uint16_t)(take(1) % (2u * MOST_CLASSES))};
    later->predecessors[config->predecessor_count++] = earlier;
    config->predecessor_count *= take(1) % 4u != 1;
    config->model_fingerprint = config->names_fingerprint = config->schema_fingerprint = now.built;
    config->classes += (uint16_t)(has_classes(config->learner) ? take(1) % 8u : 0u);
    config->closed_classes = config->classes > 1u && take(1) % 4u == 1;
    for (size_t j = 0; j < config->features; j++) {
        later->categories[j] += (uint16_t)(later->categories[j] ? take(1) % 128u : 0u);
    }
    config->categories = later->categories;
    uint64_t least = rillet_minimum_bytes(config);
    if (least <= CAPACITY) {
        config->budget = (uint32_t)(least + take(2) % (CAPACITY + 1u - least));
        run_firmware(now.built++);
    }
}

/* With its checksums made good, a damaged slot reaches the checks that lie behind them. */
static void damage(void)
{
    unsigned slot = take(1) % 2u, how = take(1) % 8u;
    uint8_t *bytes = now.flash.slots[slot];
    now.flash.unreadable[slot] |= how == 7;
    for (uint32_t n = 1u + take(1) % 4u; n > 0; n--) {
        bytes[take(2) % (take(1) % 2u ? now.flash.slot_bytes : 400u)] = (uint8_t)take(1);
    }
    rl_slot_head head;
    memcpy(&head, bytes, sizeof head);
    if (how < 6) {
        uint32_t length = rl_lesser(head.image_bytes, now.flash.slot_bytes - sizeof head);
        head.image_crc = rillet_crc32(0, bytes + sizeof head, length);
        head.crc = rillet_crc32(0, &head, offsetof(rl_slot_head, crc));
        memcpy(bytes, &head, sizeof head);
    }
    now.promises = 0;
}

static void (*const CALLS[])(void) = {learn, save, boot, update, roll_back, damage};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    start_input(data, size);
    rl_random_seed(&generator, take(2));
    start_stream(&now.rows, fuzzed_learner(take(1)));
    uint64_t least = rillet_minimum_bytes(&now.rows.config);
    if (least > CAPACITY) {
        return 0;
    }
    now.rows.config.budget = (uint32_t)(least + take(2) % (CAPACITY + 1u - least));
    now.firmwares[0].config = now.rows.config;
    memcpy(now.firmwares[0].categories, now.rows.categories, sizeof now.rows.categories);

    uint32_t unit = RILLET_STORAGE_UNIT << take(1) % 5u, kind = take(1);
    start_medium(&now.flash, CAPACITY + unit * (1u + take(1) % 4u), unit);
    now.flash.needs_erasing = !(kind & 1u);
    now.flash.refuses_torn = kind & 2u;
    now.flash.refuses_erased = kind & 4u;
    now.flash.glitch_every = kind & 8u ? 3u + take(1) : 0u;

    now.model = (rillet_model){.buffer = malloc(CAPACITY), .capacity = CAPACITY};
    now.built = 1;
    run_firmware(0);
    for (uint32_t n = 0; n < MOST_CALLS && has_input(); n++) {
        CALLS[take(1) % (sizeof CALLS / sizeof *CALLS)]();
        check_model(&now.model, &now.rows.config);
    }
    free(now.model.buffer);
    return 0;
}
