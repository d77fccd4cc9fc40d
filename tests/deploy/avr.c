/* Learns the rows of rows.h on an 8-bit AVR, and prints checksums of all that it computed. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <string.h>

#include "model.h"
#include "rows.h"

_Static_assert(sizeof(int) == 2 && sizeof(size_t) == 2, "the point of this test");

#ifdef MODEL_COVERAGE
#define LEARN rillet_learn_value
#define ANSWER value
#else
#define LEARN rillet_learn
#define ANSWER label
#endif

static uint8_t buffer[MODEL_BUDGET], slot[MODEL_SLOT_BYTES];

static void print(uint32_t word)
{
    for (int8_t shift = 28; shift >= -4; shift -= 4) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = shift < 0 ? '\n' : "0123456789abcdef"[word >> shift & 15u];
    }
}

/* RAM has room for one slot, which is all that a first checkpoint needs. */
static bool read_slot(void *context, unsigned number, uint32_t offset, void *to, uint32_t bytes)
{
    return number ? memset(to, 0xFF, bytes) : memcpy(to, (uint8_t *)context + offset, bytes);
}

static bool write_slot(void *context, unsigned number, uint32_t offset, const void *from,
                       uint32_t bytes)
{
    return !number && memcpy((uint8_t *)context + offset, from, bytes);
}

static bool learn_rows(rillet_model *model, uint32_t *crc)
{
    for (size_t i = 0; i < sizeof ROWS / sizeof *ROWS; i++) {
        float row[MODEL_FEATURES + 1];
        rillet_prediction prediction = {0};
        memcpy_P(row, ROWS[i], sizeof row);
        if (LEARN(model, row, MODEL_FEATURES, row[MODEL_FEATURES], 1, &prediction) < 0) {
            return false;
        }
        *crc = rillet_crc32(*crc, &prediction.ANSWER, sizeof prediction.ANSWER);
    }
    return true;
}

int main(void)
{
    rillet_model model;
    rillet_storage storage = {read_slot, write_slot, NULL, slot, sizeof slot};
    uint32_t crc = 0;
    UCSR0B = _BV(TXEN0);
    if (model_self_test(buffer, sizeof buffer) == RILLET_OK &&
        model_start(&model, buffer, sizeof buffer) == RILLET_OK && learn_rows(&model, &crc) &&
        rillet_save_checkpoint(&model, &model_config, &storage) == RILLET_OK &&
        model_start(&model, buffer, sizeof buffer) == RILLET_OK &&
        rillet_load_checkpoint(&model, &model_config, &storage) == RILLET_OK &&
        rillet_set_budget(&model, LATER_BUDGET) == RILLET_OK && learn_rows(&model, &crc)) {
        print(crc);
        print(rillet_crc32(0, buffer, rillet_used_bytes(&model)));
    }
    /* A sleep that nothing can end stops the simulator. */
    cli();
    sleep_mode();
}
