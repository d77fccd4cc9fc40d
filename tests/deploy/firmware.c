/* One boot of a device whose flash is the file flash.bin: load, learn the rows on standard input,
 * and save if there were any. Prints the load's status, and then the image. */
#include <stdio.h>

#include "model.h"

#define SLOT_BYTES 16384u

static uint32_t buffer[(MODEL_BUDGET + 3u) / 4u];

static bool read_flash(void *flash, unsigned slot, uint32_t offset, void *to, uint32_t bytes)
{
    return !fseek(flash, (long)(slot * SLOT_BYTES + offset), SEEK_SET) &&
           fread(to, 1, bytes, flash) == bytes;
}

static bool write_flash(void *flash, unsigned slot, uint32_t offset, const void *from,
                        uint32_t bytes)
{
    return !fseek(flash, (long)(slot * SLOT_BYTES + offset), SEEK_SET) &&
           fwrite(from, 1, bytes, flash) == bytes;
}

int main(void)
{
    FILE *flash = fopen("flash.bin", "r+b");
    rillet_storage storage = {read_flash, write_flash, NULL, flash, SLOT_BYTES};
    rillet_model model;
    if (!flash || model_start(&model, buffer, MODEL_BUDGET) != RILLET_OK) {
        return 1;
    }
    printf("%d\n", (int)rillet_load_checkpoint(&model, &model_config, &storage));
    double row[MODEL_FEATURES + 1];
    bool has_learned = false;
    while (fread(row, sizeof row, 1, stdin)) {
        uint16_t label = (uint16_t)row[MODEL_FEATURES];
        has_learned = true;
        if (rillet_learn_doubles(&model, row, MODEL_FEATURES, label, 1, NULL) != RILLET_OK) {
            return 2;
        }
    }
    fwrite(buffer, 1, rillet_used_bytes(&model), stdout);
    return (has_learned && rillet_save_checkpoint(&model, &model_config, &storage)) ||
           fclose(flash);
}
