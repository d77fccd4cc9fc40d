/* What a model with a store knows of each class: how much of it was taught, whether it still
 * comes, and whether its stored rows still hold. */
#ifndef RL_BRAID_CLASSES_H
#define RL_BRAID_CLASSES_H

#include "window.h"

/* A class is rare from about this usual gap. */
#define RL_RARE_GAP 128.0f

typedef struct {
    float rows;   /* They fade only as more of the class come. */
    float weight; /* Usual among those. */
    float usual_gap;
    float doubt;  /* The evidence that its stored rows are out of date. */
    uint16_t gap; /* Rows since its latest. */
    uint16_t taught, stored;
    uint16_t misses; /* How often its nearest stored row has another class, in 65,535ths. */
} rl_class_record;

typedef struct {
    uint16_t held;                         /* Rows in the store. */
    uint16_t softness;                     /* Of the answers, as in softness.c. */
    float mass;                            /* Of all the classes' rows, by weight. */
    float repeats;                         /* How often of late a label was the one before. */
    float usual_distance;                  /* From a row to its nearest in the store. */
    float usual_close;                     /* The same for the `close` distance of the findings. */
    float strangeness_square, strangeness; /* The gate's variance and mean. */
    float bonuses[RL_EXPERTS];             /* To their weights, if a row continues the newest. */
    rl_class_record classes[];
} rl_memory;

static inline rl_memory *rl_memory_of(const rl_braid *braid)
{
    return braid->tables[RL_MEMORY_TABLE];
}

static inline rl_class_record *rl_class_of(const rl_braid *braid, size_t label)
{
    return &rl_memory_of(braid)->classes[label];
}

/* A class's share of all that was taught, by weight. */
float rl_share_of(const rl_braid *braid, size_t label);

/* From 0 to 1: how far a class is overdue, or too new or rare for the recent rows to tell of it. */
float rl_absence(const rl_braid *braid, size_t label);

/* From 0 to 1: how far experts that learn by small steps can know a class yet. */
float rl_maturity(const rl_braid *braid, size_t label);

/* Whether labels vary from row to row. Where one class comes alone, its rows say nothing
 * against the others. */
bool rl_labels_are_mixed(const rl_braid *braid);

/* Before the lesson is counted: weigh it as evidence that classes are taught in turn. Returns
 * whether the verdict has changed. */
bool rl_tally_turns(const rl_braid *braid);

/* Count the lesson's row, of this weight as given. */
void rl_count_lesson(const rl_braid *braid, float weight);

/* Note another class's share of the lesson's neighbours, among its rows and the lesson's class's.
 */
void rl_note_rival(const rl_braid *braid, size_t label, float share);

/* Note whether the lesson's nearest stored row has another class. */
void rl_note_miss(const rl_braid *braid, bool missed);

/* Whether a class's stored rows have come into doubt since this was last asked. */
bool rl_take_doubt(const rl_braid *braid, size_t label);

#endif
