#include "classes.h"

/* A class's count is of about this many rows of the stream, among those in which it came. */
#define REMEMBERED_ROWS 16384.0f
#define LONGEST_GAP 1024u
#define GAP_ROWS 16u

/* With fewer rows, a class's weight may be a wild one, and the recent mixer cannot judge it. */
#define FIRST_ROWS 3u

/* A weight counts at most this many times its class's usual one, and this many times all rows'. */
#define HEAVIEST 64.0f
#define HEAVIEST_CLASS 4096.0f
#define WEIGHT_ROWS 8192u

/* Absence starts at this many of a class's usual gaps, and is whole after as many more. */
#define OVERDUE_GAPS 5.0f

/* Among many classes, each is expected less often. */
#define GAPS_PER_CLASS 4u

/* A class is mature once it has these first rows, and either more of them or its share. */
#define YOUNG_ROWS 20.0f
#define MATURE_ROWS 500u
#define MATURE_SHARES 2.0f /* A class with one in this many of an even share. */

#define REPEAT_RATE 0.03f
#define MIXED_REPEATS 0.9f

/* Below this variety a row counts 1 for teaching in turn, unless it is far into its run: one run
 * must not outweigh a mixed past, whose trees a new plan would drop. A change of label counts
 * against. */
#define TURN_VARIETY 0.7f
#define TURN_ABSENT_ROWS 0.25f /* The least share of all rows whose classes are absent. */
#define LONG_RUN_ROWS 224u
#define LONG_RUN_REPEATS 0.999f /* After about as many. A new class does not lower them. */
#define CHANGE_TURNS 4
#define MOST_TURNS 1024
#define LEAST_TURNS -30000
#define TURNS_LEAD 128 /* Given to a new verdict, so that it does not flicker. */

/* In nats: misses this unlikely show that a class has moved. */
#define DECISIVE_DOUBT 16.0f
#define HIT_EVIDENCE 2.0f
#define RUN_MISS_EVIDENCE 0.2f /* Taken off in a run, whose misses come together. */
#define LEAST_MISSES 0.05f
#define MISS_ROWS 256u
#define WHOLE 65535.0f

/* An absent class is contradicted if another's rows lie among its own nearly as if they were its
 * own. Below this part of that, the two only overlap. */
#define OVERLAP 0.85f
#define DOUBT_PER_RIVAL 8.0f
#define CONTRADICTED_ROWS 0.33f /* What is left of its count each time. */

float rl_share_of(const rl_braid *braid, size_t label)
{
    const rl_class_record *record = rl_class_of(braid, label);
    return rl_min(record->rows * record->weight / (rl_memory_of(braid)->mass + RL_TINY), 1.0f);
}

float rl_absence(const rl_braid *braid, size_t label)
{
    const rl_class_record *record = rl_class_of(braid, label);
    if (record->taught < FIRST_ROWS) {
        return 1.0f;
    }
    float gap = (float)record->gap, due = OVERDUE_GAPS * record->usual_gap + RL_TINY;
    float rare = (float)((uint32_t)RL_RARE_GAP + GAPS_PER_CLASS * (uint32_t)braid->classes);
    /* Most classes are present, which takes no division to tell. */
    if (!record->stored || (gap <= due && record->usual_gap <= rare)) {
        return 0.0f;
    }
    return rl_unit_clamp(rl_max(gap / due, record->usual_gap / rare) - 1.0f);
}

float rl_maturity(const rl_braid *braid, size_t label)
{
    if (rl_class_of(braid, label)->taught >= MATURE_ROWS) {
        return 1.0f;
    }
    float rows = (float)rl_class_of(braid, label)->taught;
    float shares = rl_share_of(braid, label) * (float)braid->classes * MATURE_SHARES;
    return rl_min(rows * (1.0f / YOUNG_ROWS), 1.0f) *
           rl_min(rows * (1.0f / MATURE_ROWS) + shares, 1.0f);
}

bool rl_labels_are_mixed(const rl_braid *braid)
{
    return rl_memory_of(braid)->repeats < MIXED_REPEATS;
}

/* By rows as well as by weight, since a heavy rare class is no sign of turns. */
static bool is_much_absent(const rl_braid *braid)
{
    float excess = 0.0f;
    for (size_t c = 0; braid->variety < TURN_VARIETY && c < braid->classes; c++) {
        excess += rl_class_of(braid, c)->rows * (rl_absence(braid, c) - TURN_ABSENT_ROWS);
    }
    return excess > 0.0f;
}

bool rl_tally_turns(const rl_braid *braid)
{
    bool before = rl_is_taught_in_turn(braid);
    const rl_class_record *own = rl_class_of(braid, braid->label);
    bool early = own->taught < LONG_RUN_ROWS || rl_memory_of(braid)->repeats < LONG_RUN_REPEATS;
    int32_t turns = (int32_t)braid->plan->turns + (is_much_absent(braid) ? early : -before) -
                    (own->gap ? CHANGE_TURNS : 0);
    if ((turns > RL_DECISIVE_TURNS) != before) {
        turns = before ? -TURNS_LEAD : TURNS_LEAD;
    }
    if (turns >= LEAST_TURNS && turns <= MOST_TURNS) {
        braid->state->plan.turns = (int16_t)turns;
    }
    return rl_is_taught_in_turn(braid) != before;
}

static void follow_weight(const rl_braid *braid, rl_class_record *own, float weight)
{
    weight = rl_min(weight, HEAVIEST_CLASS * braid->state->usual_weight);
    if (own->taught) {
        if (own->taught < FIRST_ROWS) {
            own->weight = rl_min(own->weight, HEAVIEST * weight);
        }
        weight = rl_min(weight, HEAVIEST * own->weight);
    }
    rl_blend(&own->weight, weight, rl_rate(own->taught + (uint32_t)1, WEIGHT_ROWS));
}

void rl_count_lesson(const rl_braid *braid, float weight)
{
    rl_memory *memory = rl_memory_of(braid);
    rl_class_record *own = rl_class_of(braid, braid->label);
    float gap = own->taught ? (float)rl_lesser(own->gap + (uint32_t)1, LONGEST_GAP) : 1.0f;
    rl_blend(&memory->repeats, (float)!own->gap, REPEAT_RATE);
    /* The wait for its next turn is no usual gap, or a class would linger after each run. */
    float usual = rl_is_taught_in_turn(braid) && own->taught
                      ? rl_min(gap, OVERDUE_GAPS * own->usual_gap)
                      : gap;
    rl_blend(&own->usual_gap, usual, rl_rate(own->taught, GAP_ROWS));
    follow_weight(braid, own, weight);
    own->rows += 1.0f - own->rows * gap * (1.0f / REMEMBERED_ROWS);
    own->taught = (uint16_t)(own->taught + (own->taught < UINT16_MAX));
    memory->mass = 0.0f;
    for (size_t c = 0; c < braid->classes; c++) {
        rl_class_record *record = &memory->classes[c];
        record->gap = (uint16_t)(record == own ? 0 : record->gap + (record->gap < UINT16_MAX));
        memory->mass += record->rows * record->weight;
    }
}

void rl_note_rival(const rl_braid *braid, size_t label, float share)
{
    rl_class_record *rival = rl_class_of(braid, label), *own = rl_class_of(braid, braid->label);
    if (rl_labels_are_mixed(braid) && (float)own->taught >= YOUNG_ROWS) {
        /* Its share if the two lay in the same place. */
        float alike = (float)rival->stored / (float)((uint32_t)rival->stored + own->stored);
        float evidence =
            DOUBT_PER_RIVAL * rl_absence(braid, label) * (rl_min(share, alike) - OVERLAP * alike);
        rival->doubt = rl_max(rival->doubt + evidence, 0.0f);
        rival->rows *= rival->doubt > DECISIVE_DOUBT ? CONTRADICTED_ROWS : 1.0f;
    }
}

void rl_note_miss(const rl_braid *braid, bool missed)
{
    rl_class_record *own = rl_class_of(braid, braid->label);
    float misses = (float)own->misses * (1.0f / WHOLE), rate = rl_rate(own->taught, MISS_ROWS);
    float evidence = missed ? -rl_ln(rl_min(misses + rate + LEAST_MISSES, 1.0f)) : -HIT_EVIDENCE;
    evidence -= rl_is_taught_in_turn(braid) ? RUN_MISS_EVIDENCE : 0.0f;
    own->doubt = rl_max(own->doubt + evidence, 0.0f);
    rl_blend(&misses, (float)missed, rate);
    own->misses = (uint16_t)(misses * WHOLE);
}

bool rl_take_doubt(const rl_braid *braid, size_t label)
{
    rl_class_record *record = rl_class_of(braid, label);
    bool decisive = record->doubt > DECISIVE_DOUBT;
    if (decisive) {
        /* More misses are to be expected, and must not put its new rows in doubt too. */
        record->doubt = 0.0f;
        record->misses = UINT16_MAX;
    }
    return decisive;
}
