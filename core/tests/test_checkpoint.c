/* Checkpoints in storage that loses power, refuses to be read, or decays. */
#include "../src/device/slots.h"
#include "../src/model/model.h"
#include "flash.h"

#define BUDGET 1208u
#define SLOT_BYTES RILLET_SLOT_BYTES(BUDGET)

typedef struct {
    uint32_t buffer[BUDGET / 4u];
    rillet_model model;
} device;

static rillet_config config = {
    .learner = &rillet_hoeffding_tree, .budget = BUDGET, .features = 2, .names_fingerprint = 7};

static device running, earlier, booted;
static medium flash, cut;

static rillet_status save(const device *d, medium *m)
{
    rillet_storage storage = storage_on(m);
    return rillet_save_checkpoint(&d->model, &config, &storage);
}

static rillet_status boot(device *d, medium *m)
{
    rillet_storage storage = storage_on(m);
    memset(d->buffer, 0xEE, sizeof d->buffer);
    d->model = (rillet_model){.buffer = d->buffer, .capacity = sizeof d->buffer};
    return rillet_load_checkpoint(&d->model, &config, &storage);
}

static bool is_untouched(const device *d)
{
    const uint8_t *bytes = (const uint8_t *)d->buffer;
    return !d->model.learner && bytes[0] == 0xEE && !memcmp(bytes, bytes + 1, BUDGET - 1u);
}

static bool is_same(const device *one, const device *other)
{
    return !memcmp(one->buffer, other->buffer, rillet_used_bytes(&one->model));
}

static bool boots_as(const device *d, medium *m)
{
    return boot(&booted, m) == RILLET_OK && is_same(&booted, d);
}

static void boot_first(void)
{
    CHECK(boot(&running, &flash) == RILLET_NO_CHECKPOINT && is_untouched(&running));
    CHECK(rillet_init(&running.model, &config) == RILLET_OK);
}

static void teach_device(device *d)
{
    for (uint16_t i = 0; i < 40; i++) {
        float row[] = {(float)(i % 2 + uniform(&generator)), (float)uniform(&generator)};
        CHECK(rillet_learn(&d->model, row, 2, i % 2, 1, NULL) == RILLET_OK);
    }
}

/* Slot 0 then holds `earlier`, and slot 1 `running`. */
static void save_twice(void)
{
    start_medium(&flash, SLOT_BYTES, RILLET_STORAGE_UNIT);
    boot_first();
    CHECK(save(&running, &flash) == RILLET_OK && boot(&earlier, &flash) == RILLET_OK);
    teach_device(&running);
    CHECK(save(&running, &flash) == RILLET_OK);
}

static void survives_power_cuts(long step)
{
    boot_first();
    for (int saves = 0; saves < 3; saves++) {
        teach_device(&running);
        for (long bytes = 0, tries = 0;; bytes += step, tries++) {
            copy_medium(&cut, &flash);
            cut.bytes_left = bytes;
            if (save(&running, &cut) == RILLET_OK) {
                CHECK(bytes > (long)rillet_used_bytes(&running.model));
                break;
            }
            cut.bytes_left = NEVER;
            rillet_status status = boot(&booted, &cut);
            /* The cut may have come in the padding, or its noise may be the right value. */
            CHECK(status == RILLET_OK
                      ? (saves && is_same(&booted, &earlier)) || is_same(&booted, &running)
                      : saves == 0 && is_untouched(&booted));
            if (step > 1 || tries % 16 == 0) {
                CHECK(save(&running, &cut) == RILLET_OK && boots_as(&running, &cut));
            }
        }
        CHECK(save(&running, &flash) == RILLET_OK);
        CHECK(boot(&earlier, &flash) == RILLET_OK && is_same(&earlier, &running));
    }
}

static void survives_power_cuts_in_each_medium(void)
{
    for (int needs_erasing = 0; needs_erasing < 2; needs_erasing++) {
        start_medium(&flash, SLOT_BYTES, RILLET_STORAGE_UNIT);
        flash.needs_erasing = needs_erasing;
        survives_power_cuts(1);
    }
    for (uint32_t unit = RILLET_STORAGE_UNIT; unit <= RILLET_MAX_WRITE_UNIT; unit *= 2u) {
        for (int refusals = 0; refusals < 3; refusals++) {
            /* An odd number of units, so that no larger one would do. */
            start_medium(&flash, (uint32_t)((SLOT_BYTES + unit - 1u) / unit | 1u) * unit, unit);
            flash.refuses_torn = refusals > 0;
            flash.refuses_erased = refusals > 1;
            survives_power_cuts(31);
        }
    }
}

static void every_length_fits_the_slot_that_is_promised(void)
{
    static uint32_t buffer[2048u / 4u];
    rillet_config sized = {.learner = &rillet_braid, .features = 1};
    for (sized.budget = (uint32_t)rillet_minimum_bytes(&sized);
         sized.budget <= RILLET_BUDGET_FOR_SLOT(2048u); sized.budget += 4u) {
        rillet_model model = {.buffer = buffer, .capacity = sizeof buffer};
        uint32_t unit = RILLET_STORAGE_UNIT << sized.budget / 4u % 5u;
        start_medium(&flash, (uint32_t)(RILLET_SLOT_BYTES(sized.budget) + unit - 1u) / unit * unit,
                     unit);
        rillet_storage storage = storage_on(&flash);
        CHECK(flash.slot_bytes <= 2048u && rillet_init(&model, &sized) == RILLET_OK);
        CHECK(rillet_save_checkpoint(&model, &sized, &storage) == RILLET_OK);
        CHECK(!memcmp(flash.slots[0] + RILLET_STORAGE_UNIT, buffer, rillet_used_bytes(&model)));
    }
    CHECK(RILLET_SLOT_BYTES(sized.budget) > 2048u);
}

static void refuses_what_is_too_short(void)
{
    save_twice();
    flash.slots[0][0] = 0;
    rillet_storage storage = storage_on(&flash);
    uint32_t used = rillet_used_bytes(&running.model);
    memset(booted.buffer, 0xEE, sizeof booted.buffer);
    booted.model = (rillet_model){.buffer = booted.buffer, .capacity = used - 1u};
    CHECK(rillet_load_checkpoint(&booted.model, &config, &storage) == RILLET_NO_MEMORY);
    CHECK(is_untouched(&booted));
    storage.slot_bytes = 512;
    CHECK(rillet_load_checkpoint(&booted.model, &config, &storage) == RILLET_NO_MEMORY);
    storage.slot_bytes = used;
    CHECK(rillet_save_checkpoint(&running.model, &config, &storage) == RILLET_NO_MEMORY);
    CHECK(rillet_save_checkpoint(&running.model, &config, NULL) == RILLET_BAD_ARGUMENT);
    CHECK(rillet_save_checkpoint(&booted.model, &config, &storage) == RILLET_BAD_ARGUMENT);

    storage = storage_on(&flash);
    booted.model.capacity = used;
    CHECK(rillet_load_checkpoint(&booted.model, &config, &storage) == RILLET_OK);
    rillet_usage usage = usage_of(&booted.model);
    CHECK(usage.budget_bytes == used && used < BUDGET && usage.rows_learned == 40);
    teach_device(&booted);
    CHECK(rillet_used_bytes(&booted.model) <= used);
}

static void takes_the_other_slot_if_one_decays(void)
{
    save_twice();
    flash.slots[1][500] ^= 1u;
    CHECK(boots_as(&earlier, &flash));
    flash.slots[0][500] ^= 1u;
    CHECK(boot(&booted, &flash) == RILLET_CORRUPT_IMAGE && is_untouched(&booted));
}

static void overwrites_a_slot_that_cannot_be_read(void)
{
    save_twice();
    flash.unreadable[1] = true;
    CHECK(boots_as(&earlier, &flash));
    teach_device(&running);
    CHECK(save(&running, &flash) == RILLET_OK && boots_as(&running, &flash));
    flash.unreadable[1] = true;
    CHECK(boots_as(&earlier, &flash));
}

static void loses_nothing_to_a_glitch(void)
{
    save_twice();
    for (flash.glitch_every = 3; flash.glitch_every < 50; flash.glitch_every++) {
        CHECK(boots_as(&running, &flash));
        teach_device(&running);
        CHECK(save(&running, &flash) == RILLET_OK);
    }
}

static void is_not_outranked_by_a_slot_that_only_seemed_damaged(void)
{
    save_twice();
    teach_device(&running);
    flash.unreadable[0] = flash.unreadable[1] = true;
    CHECK(save(&running, &flash) == RILLET_OK);
    flash.unreadable[1] = false;
    CHECK(boots_as(&running, &flash));
}

static void damaged_ram_replaces_no_checkpoint(void)
{
    save_twice();
    CHECK(boot(&earlier, &flash) == RILLET_OK);
    ((rl_header *)running.buffer)->root = UINT32_MAX;
    for (int saves = 0; saves < 2; saves++) {
        CHECK(save(&running, &flash) == RILLET_CORRUPT_IMAGE && boots_as(&earlier, &flash));
    }
}

static void takes_the_other_slot_if_ram_was_damaged_during_a_save(void)
{
    save_twice();
    CHECK(boot(&earlier, &flash) == RILLET_OK);
    ((rl_header *)running.buffer)->root = UINT32_MAX;
    rillet_storage storage = storage_on(&flash);
    rl_slot_head head = {.sequence = 3,
                         .image_bytes = rillet_used_bytes(&running.model),
                         .names_fingerprint = config.names_fingerprint};
    CHECK(rl_slot_write(&storage, 0, &head, running.buffer) && boots_as(&earlier, &flash));
}

static void counts_past_the_last_sequence(void)
{
    save_twice();
    flash.slots[0][0] = 0;
    memset(flash.slots[1] + 4, 0xFF, 4);
    uint32_t crc = rillet_crc32(0, flash.slots[1], 28);
    memcpy(flash.slots[1] + 28, &crc, sizeof crc);
    teach_device(&running);
    CHECK(save(&running, &flash) == RILLET_OK && flash.slots[0][4] == 0);
    CHECK(boots_as(&running, &flash));
}

int main(void)
{
    config.options = HASTY;
    CHECK(rillet_crc32(rillet_crc32(0, "1234", 4), "56789", 5) == 0xCBF43926u);
    survives_power_cuts_in_each_medium();
    every_length_fits_the_slot_that_is_promised();
    refuses_what_is_too_short();
    takes_the_other_slot_if_one_decays();
    overwrites_a_slot_that_cannot_be_read();
    loses_nothing_to_a_glitch();
    is_not_outranked_by_a_slot_that_only_seemed_damaged();
    damaged_ram_replaces_no_checkpoint();
    takes_the_other_slot_if_ram_was_damaged_during_a_save();
    counts_past_the_last_sequence();
    return 0;
}
