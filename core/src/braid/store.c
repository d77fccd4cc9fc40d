#include "store.h"

#include "search.h"

/* A row enters a full store as in reservoir sampling, but with at least this chance, so that the
 * sample follows its class... */
#define LEAST_CHANCE 0.025f
/* ...and this much less if its nearest stored row has its class. */
#define KNOWN_CHANCE 0.5f
/* It has this chance if its class has no row near it. */
#define NEEDED_CHANCE 0.25f

/* A row that was predicted so surely contradicts its nearest, if that class still comes. */
#define SURE_SHARE 0.9f

/* A mean follows about this many of its latest rows. */
#define MOST_COUNT 24u

/* In a class with more stored rows than this, one that must go is not worth merging. */
#define AMPLE_ROWS 64u

/* Where classes are taught in turn, the store clusters their rows: they enter this much more often,
 * and the lightest of more stored rows is merged to make room. */
#define IN_TURN_CHANCE 3.0f
#define IN_TURN_CANDIDATES 6u
#define CANDIDATES 2u

#define DOUBTED_WEIGHT 0.03f
#define IN_TURN_DOUBTED_WEIGHT 0.001f /* Its votes are sharper. */

/* A mean of this many rows is lent this much of a row's scatter. */
#define SMOOTH_COUNT 4u
#define LENT_SCATTER 200u

float rl_class_row_weight(const rl_braid *braid, size_t label)
{
    return rl_share_of(braid, label) * (float)rl_memory_of(braid)->held /
           (float)rl_class_of(braid, label)->stored;
}

float rl_doubted_weight(const rl_braid *braid)
{
    return rl_is_taught_in_turn(braid) ? IN_TURN_DOUBTED_WEIGHT : DOUBTED_WEIGHT;
}

float rl_stored_weight(const rl_braid *braid, size_t slot)
{
    float weight = rl_class_row_weight(braid, rl_stored_label(braid, slot));
    return rl_stored_counts(braid)[slot] ? weight : weight * rl_doubted_weight(braid);
}

/* One at random, of a class that has a stored row. */
static size_t any_slot_of(const rl_braid *braid, size_t label)
{
    uint32_t held = rl_memory_of(braid)->held;
    size_t slot = (size_t)rl_draw_below(braid, held);
    while (rl_stored_label(braid, slot) != label) {
        slot = slot + 1u < held ? slot + 1u : 0u;
    }
    return slot;
}

static size_t largest_class(const rl_braid *braid)
{
    size_t largest = 0;
    for (size_t c = 1; c < braid->classes; c++) {
        if (rl_class_of(braid, c)->stored > rl_class_of(braid, largest)->stored) {
            largest = c;
        }
    }
    return largest;
}

static void move_row(const rl_braid *braid, size_t to, size_t from)
{
    for (size_t j = 0, columns = rl_row_bytes(braid); j < columns; j++) {
        rl_store_column(braid, j)[to] = rl_store_column(braid, j)[from];
    }
    rl_stored_counts(braid)[to] = rl_stored_counts(braid)[from];
}

/* Merge a row, which is the mean of `count`, into a stored one. */
static void absorb(const rl_braid *braid, size_t slot, const uint8_t *codes, size_t stride,
                   uint32_t count)
{
    uint8_t *own = rl_stored_counts(braid) + slot;
    uint32_t total = rl_greater(*own, 1u) + count;
    rl_merge_codes(braid, rl_store_column(braid, 0) + slot, braid->plan->store, codes, stride,
                   RL_WHOLE_PART * count / total);
    *own = (uint8_t)rl_lesser(total, MOST_COUNT);
}

static size_t nearest_of_its_class(const rl_braid *braid, size_t slot)
{
    const uint8_t *rows = rl_store_column(braid, 0);
    size_t nearest = slot, stride = braid->plan->store;
    uint32_t least = UINT32_MAX;
    const uint8_t *labels = rl_store_column(braid, braid->features);
    uint16_t label = rl_stored_label(braid, slot);
    /* For a large class it is quicker to search all rows, and look among the neighbours. */
    rl_neighbours near;
    near.count = 0;
    if (rl_class_of(braid, label)->stored > AMPLE_ROWS) {
        rl_find_stored(braid, rows + slot, stride, &near);
    }
    for (size_t k = 0; k < near.count; k++) {
        size_t other = (uint16_t)near.keys[k];
        if (other != slot && rl_stored_label(braid, other) == label) {
            return other;
        }
    }
    for (size_t other = 0, held = (size_t)rl_memory_of(braid)->held; other < held; other++) {
        if (rl_label_at(braid, labels + other, stride) == label && other != slot) {
            uint32_t distance =
                rl_lasting_distance(braid, rows + slot, stride, rows + other, stride);
            nearest = distance < least ? other : nearest;
            least = rl_lesser(least, distance);
        }
    }
    return nearest;
}

/* Free a slot of this class, the lightest of a few. A class that must make room for another, or is
 * taught in turn, has not changed, so it `keeps` the row's worth in its nearest. */
static size_t vacate(const rl_braid *braid, size_t label, bool keeps)
{
    const uint8_t *counts = rl_stored_counts(braid);
    bool in_turn = rl_is_taught_in_turn(braid);
    size_t slot = any_slot_of(braid, label);
    for (size_t left = in_turn ? IN_TURN_CANDIDATES : CANDIDATES; --left;) {
        size_t other = any_slot_of(braid, label);
        slot = counts[other] < counts[slot] ? other : slot;
    }
    bool worth_merging = rl_class_of(braid, label)->stored-- <= AMPLE_ROWS ||
                         (in_turn && !braid->call->header->options.max_work);
    if (worth_merging && keeps && counts[slot]) {
        absorb(braid, nearest_of_its_class(braid, slot), rl_store_column(braid, 0) + slot,
               braid->plan->store, counts[slot]);
    }
    return slot;
}

/* Doubted rows count for little, and give way to a row of another class. Each is trusted again if
 * its class comes near. */
static uint16_t judge_rows(const rl_braid *braid, const rl_findings *found)
{
    uint8_t *counts = rl_stored_counts(braid);
    for (size_t c = 0; c < braid->classes; c++) {
        for (size_t slot = rl_take_doubt(braid, c) ? (size_t)rl_memory_of(braid)->held : 0u;
             slot--;) {
            counts[slot] = rl_stored_label(braid, slot) == c ? 0u : counts[slot];
        }
    }
    uint16_t twin = RL_NO_SLOT, rival = braid->label;
    uint32_t twins = 0, rivals = 0;
    for (size_t k = 0; k < found->count; k++) {
        uint16_t slot = (uint16_t)found->keys[k], label = rl_stored_label(braid, slot);
        if (label == braid->label) {
            twin = twins++ ? twin : slot;
            counts[slot] = (uint8_t)rl_greater(counts[slot], 1u);
        } else if (counts[slot] && (!rivals || label == rival)) {
            rival = label;
            rivals++;
        }
    }
    if (rivals) {
        rl_note_rival(braid, rival, (float)rivals / (float)(rivals + twins));
    }
    return twin;
}

static float chance_to_enter(const rl_braid *braid, bool missed, bool needed)
{
    const rl_class_record *own = rl_class_of(braid, braid->label);
    float least = needed ? NEEDED_CHANCE : LEAST_CHANCE;
    return rl_max((float)own->stored / (float)own->taught, least) * (missed ? 1.0f : KNOWN_CHANCE) *
           (rl_is_taught_in_turn(braid) ? IN_TURN_CHANCE : 1.0f);
}

uint16_t rl_store_learn(const rl_braid *braid, float weight, const rl_findings *found)
{
    rl_memory *memory = rl_memory_of(braid);
    rl_class_record *own = rl_class_of(braid, braid->label);
    rl_count_lesson(braid, weight);
    if (own->stored && !rl_by_chance(braid, weight / (own->weight + RL_TINY))) {
        return RL_NO_SLOT;
    }
    size_t nearest = found->count ? (uint16_t)found->keys[0] : 0u;
    rl_class_record *rival =
        found->count ? rl_class_of(braid, rl_stored_label(braid, nearest)) : own;
    bool missed = rival != own;
    if (found->count) {
        rl_note_miss(braid, missed);
    }
    uint16_t twin = judge_rows(braid, found);
    size_t slot, largest = largest_class(braid);
    bool outvoted = missed && braid->call->scores[braid->label] > SURE_SHARE &&
                    rl_absence(braid, rl_stored_label(braid, nearest)) == 0.0f;
    if (missed && (outvoted || !rl_stored_counts(braid)[nearest]) && rival->stored > 1u) {
        slot = nearest;
        rival->stored--;
    } else if (memory->held < braid->plan->store) {
        slot = (size_t)rl_draw_below(braid, memory->held + 1u);
        twin = twin == slot ? (uint16_t)memory->held : twin;
        move_row(braid, (size_t)memory->held++, slot);
    } else if (own->stored + 1u < rl_class_of(braid, largest)->stored) {
        slot = vacate(braid, largest, true);
    } else if (own->stored > 1u &&
               rl_by_chance(braid,
                            chance_to_enter(braid, missed, found->count && twin == RL_NO_SLOT))) {
        slot = vacate(braid, braid->label, rl_is_taught_in_turn(braid));
    } else {
        if (twin != RL_NO_SLOT || own->stored == 1u) {
            absorb(braid, twin != RL_NO_SLOT ? twin : any_slot_of(braid, braid->label),
                   braid->codes, 1, 1);
        }
        return twin;
    }
    rl_write_lesson(braid, rl_store_column(braid, 0) + slot, braid->plan->store);
    rl_stored_counts(braid)[slot] = 1;
    own->stored++;
    return twin;
}

void rl_store_recall(const rl_braid *braid, size_t slot, size_t twin)
{
    const uint8_t *stored = rl_store_column(braid, 0), *newest = rl_newest_row(braid);
    int32_t part = (int32_t)(LENT_SCATTER * rl_lesser(rl_stored_counts(braid)[slot], SMOOTH_COUNT) /
                             SMOOTH_COUNT);
    part = twin == RL_NO_SLOT ? 0 : rl_draw_below(braid, 2) ? part : -part;
    for (size_t j = 0; j < braid->features; j++) {
        int32_t code = stored[slot];
        if (part && !rl_is_nominal(&braid->frames[j]) && *newest != RL_MISSING_CODE) {
            code += part * (*newest - stored[twin]) / (int32_t)RL_WHOLE_PART;
        }
        braid->codes[j] = (uint8_t)(code < 0 ? 0u : rl_lesser((uint32_t)code, UINT8_MAX));
        stored += braid->plan->store;
        newest += braid->plan->window;
    }
}

void rl_store_trim(const rl_braid *braid, uint32_t rows)
{
    while (rl_stored_rows(braid) > rows) {
        size_t slot = vacate(braid, largest_class(braid), true);
        move_row(braid, slot, (size_t)--rl_memory_of(braid)->held);
    }
}
