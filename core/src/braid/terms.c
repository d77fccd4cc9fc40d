#include "terms.h"

#include "../input/term_values.h"
#include "../numeric/vector.h"
#include "mixer.h"

#define FIRST_WEIGHT 0.5f
#define WEIGHT_UNIT 2048.0f
#define STEP 0.7f
/* A term's step falls with its count to this power. */
#define STEP_DECAY 0.2f
#define HEAVIEST_LESSON 4.0f

/* Added to a count, and to what it would be if the term told nothing. */
#define SMOOTHING 0.3f

/* Counts fade by eighths, and are of about this many of a class's rows, or of one for each slot. */
#define FADING 8u
#define REMEMBERED_ROWS 16384u
#define UNSEEN_ROWS 256u

/* A category has this many terms, of which one will seldom share its slot. */
#define CATEGORY_TERMS 2u
#define CODES_PER_TERM 32u

/* Goes through the slots of a row's terms. */
typedef struct {
    const rl_braid *braid;
    uint16_t *table;
    uint32_t slots, mask, cells;
    size_t place;
    uint32_t hash, left;
} walk;

/* All the bits below the highest, and that one. */
static uint32_t mask_of(uint32_t number)
{
    uint32_t mask = 0;
    while (mask < number) {
        mask = 2u * mask + 1u;
    }
    return mask;
}

static void start(walk *terms, const rl_braid *braid)
{
    terms->braid = braid;
    terms->table = braid->tables[RL_TERM_TABLE];
    terms->slots = rl_term_slots(braid->plan->terms);
    terms->mask = mask_of(terms->slots - 1u);
    terms->cells = rl_term_cells((uint32_t)braid->classes);
    terms->place = 0;
    terms->hash = terms->left = 0;
}

static void read_feature(walk *terms, size_t feature)
{
    const rl_braid *braid = terms->braid;
    const rl_code_frame *frame = &braid->frames[feature];
    uint32_t value = braid->codes[feature] / CODES_PER_TERM;
    terms->left = braid->codes[feature] != RL_MISSING_CODE;
    if (rl_is_nominal(frame)) {
        float category = rl_read_value(braid->call, feature, 0.0f) + 0.0f;
        terms->left = rl_is_category(category) ? CATEGORY_TERMS : 0u;
        value = rl_bits(category);
    }
    terms->hash = rl_scramble(value) + (uint32_t)feature;
}

/* NULL after the last. */
static uint16_t *next_slot(walk *terms)
{
    const rl_row *row = terms->braid->call->given;
    while (!terms->left) {
        if (terms->place == row->features) {
            return NULL;
        }
        if (terms->place < terms->braid->features) {
            read_feature(terms, terms->place);
        } else {
            terms->hash = rl_term_at(row, terms->place);
            terms->left = 1;
        }
        terms->place++;
    }
    terms->left--;
    terms->hash = rl_scramble(terms->hash + RL_GOLDEN_RATIO);
    /* Linear hashing: in any size of table, a term's slot is one that its former slot split into.
     */
    uint32_t slot = terms->hash & terms->mask;
    slot &= slot < terms->slots ? terms->mask : terms->mask / 2u;
    return terms->table + (size_t)(slot * terms->cells);
}

static float count_in(const uint16_t *slot, size_t classes)
{
    uint32_t count = 0;
    for (size_t c = 0; c < classes; c++) {
        count += slot[2u * c];
    }
    return (float)count;
}

static int16_t *weight_in(uint16_t *slot, size_t label)
{
    return (int16_t *)slot + 2u * label + 1u;
}

static void set_weight(int16_t *weight, float value)
{
    *weight = (int16_t)((int32_t)(rl_clamp(value, (float)INT16_MAX) + 32768.5f) - 32768);
}

/* Terms are far from independent, so many count as the root of their number. */
static float weight_of_each(size_t terms)
{
    return rl_inverse_root((float)terms + (float)!terms);
}

static size_t hear_counts(rl_braid *braid)
{
    const rl_term_class *classes = rl_term_head_of(braid)->classes;
    float *opinion = braid->call->spare, mass = RL_TINY;
    for (size_t c = 0; c < braid->classes; c++) {
        mass += classes[c].mass;
        opinion[c] = 0.0f;
    }
    walk terms;
    size_t count = 0;
    start(&terms, braid);
    for (const uint16_t *slot; (slot = next_slot(&terms)); count++) {
        float per_mass = count_in(slot, braid->classes) / mass;
        for (size_t c = 0; per_mass > 0.0f && c < braid->classes; c++) {
            opinion[c] +=
                rl_ln(((float)slot[2u * c] + SMOOTHING) / (per_mass * classes[c].mass + SMOOTHING));
        }
    }
    rl_scale(opinion, braid->classes, weight_of_each(count));
    rl_mixer_hear(braid, RL_TERM_COUNTS);
    return count;
}

void rl_consult_terms(rl_braid *braid)
{
    braid->terms = hear_counts(braid);
    float *opinion = braid->call->spare;
    rl_fill(opinion, braid->classes, 0.0f);
    walk terms;
    start(&terms, braid);
    for (uint16_t *slot; (slot = next_slot(&terms));) {
        for (size_t c = 0; c < braid->logits; c++) {
            opinion[c] += (float)*weight_in(slot, c);
        }
    }
    rl_scale(opinion, braid->logits, weight_of_each(braid->terms) * (1.0f / WEIGHT_UNIT));
    rl_mixer_hear(braid, RL_TERM_WEIGHTS);
}

/* Up or down by chance, so that it is right on average. */
static uint32_t rounded(const rl_braid *braid, float value)
{
    uint32_t whole = (uint32_t)value;
    return whole + (value > (float)whole && rl_by_chance(braid, value - (float)whole));
}

/* Only as more of its rows come, so that a class stays known while it is absent. */
static void fade(const walk *terms, rl_term_class *own)
{
    const rl_braid *braid = terms->braid;
    float rate = rl_presence(braid) * rl_rate(REMEMBERED_ROWS + terms->slots, UINT32_MAX);
    own->mass = rl_flush(own->mass - own->mass * rate);
    for (uint32_t i = rounded(braid, rate * (float)(FADING * terms->slots)); i > 0; i--) {
        own->cursor = (own->cursor + 1u) % terms->slots;
        uint16_t *count = terms->table + (size_t)(own->cursor * terms->cells) + 2u * braid->label;
        *count = (uint16_t)(*count - rounded(braid, (float)*count / (float)FADING));
    }
}

void rl_count_terms(const rl_braid *braid)
{
    rl_term_head *head = rl_term_head_of(braid);
    rl_term_class *own = &head->classes[braid->label];
    rl_blend(&head->unseen, rl_unseen_terms(braid), rl_rate(rl_rows_so_far(braid), UNSEEN_ROWS));
    uint32_t added = rounded(braid, braid->weight);
    walk terms;
    start(&terms, braid);
    fade(&terms, own);
    size_t counted = 0;
    for (uint16_t *slot; (slot = next_slot(&terms)); counted++) {
        uint16_t *count = slot + 2u * braid->label;
        *count = (uint16_t)rl_lesser(*count + added, UINT16_MAX);
    }
    /* One at a time, they would be lost on a mass of 2^24. */
    own->mass += (float)added * (float)counted;
}

void rl_learn_terms(const rl_braid *braid)
{
    const float *shares = braid->call->scores;
    float step =
        STEP * WEIGHT_UNIT * weight_of_each(braid->terms) * rl_min(braid->weight, HEAVIEST_LESSON);
    walk terms;
    start(&terms, braid);
    for (uint16_t *slot; (slot = next_slot(&terms));) {
        float own = step * rl_exp2(-STEP_DECAY * rl_log2(1.0f + count_in(slot, braid->classes)));
        for (size_t c = 0; c < braid->logits; c++) {
            int16_t *weight = weight_in(slot, c);
            set_weight(weight, (float)*weight + own * ((float)(c == braid->label) - shares[c]));
        }
    }
    rl_count_terms(braid);
}

float rl_unseen_terms(const rl_braid *braid)
{
    float unseen = 0.0f;
    walk terms;
    start(&terms, braid);
    terms.place = braid->features;
    for (const uint16_t *slot; (slot = next_slot(&terms));) {
        unseen += (float)(count_in(slot, braid->classes) == 0.0f);
    }
    return unseen / rl_max((float)rl_given_terms(braid->call), 1.0f);
}

/* The cells of the slot that this one splits from. */
static uint16_t *parent_of(const walk *terms, uint32_t slot)
{
    return terms->table + (size_t)((slot & mask_of(slot) / 2u) * terms->cells);
}

void rl_rehash_terms(const rl_braid *braid, uint32_t old_slots, uint32_t new_slots)
{
    walk terms;
    start(&terms, braid);
    for (size_t i = 0; !old_slots && i < RL_TERM_EXPERTS; i++) {
        rl_term_head_of(braid)->weights[i].weight = FIRST_WEIGHT;
    }
    for (uint32_t slot = old_slots; slot-- > new_slots;) {
        uint16_t *from = terms.table + (size_t)(slot * terms.cells), *to = parent_of(&terms, slot);
        for (size_t c = 0; c < braid->classes; c++) {
            to[2u * c] = (uint16_t)rl_lesser((uint32_t)to[2u * c] + from[2u * c], UINT16_MAX);
        }
        for (size_t c = 0; c < braid->logits; c++) {
            set_weight(weight_in(to, c), (float)*weight_in(to, c) + (float)*weight_in(from, c));
        }
    }
    for (uint32_t slot = old_slots; old_slots && slot < new_slots; slot++) {
        rl_copy_bytes(terms.table + (size_t)(slot * terms.cells), parent_of(&terms, slot),
                      (size_t)terms.cells * sizeof(uint16_t));
    }
}
