/* The layout of an image, and the table that makes a learner.
 *
 *   header | learner's state | link to its store | screen | row scratch | heap
 */
#ifndef RL_MODEL_H
#define RL_MODEL_H

#include "../input/screen.h"
#include "../memory/arena.h"
#include "../numeric/integers.h"
#include "../numeric/random.h"
#include "../numeric/wide.h"
#include "option_limits.h"
#include "rillet.h"
#include "task.h"

/* Weights are held within these, so that no sum of them overflows or vanishes. */
#define RL_LIGHTEST_WEIGHT 0x1p-40f
#define RL_HEAVIEST_WEIGHT 0x1p40f

/* Scores that add up to no more than this count as none. Dividing by them would overflow. */
#define RL_LEAST_TOTAL 0x1p-111f

#define RL_EVENTS_KEPT 4u

/* Two words, so that an image needs no more than 4-byte alignment. */
typedef struct {
    uint32_t low, high;
} rl_count;

typedef struct {
    uint32_t row_low;
    uint16_t row_high;
    uint16_t kind;
    uint32_t bytes_wanted, bytes_freed;
} rl_event;

typedef struct {
    rl_arena arena;
    uint8_t learner_id, layout_version, on_full, frozen;
    uint16_t classes, trees;
    uint16_t nominal_features;
    uint8_t events_kept, closed_classes;
    uint16_t screen, window;
    uint32_t schema_fingerprint;
    /* With the store, these are the links that all blocks hang from. */
    rl_ref class_scratch;
    rl_ref root;    /* The learner's own. */
    rl_ref pending; /* Holds blocks that are taken but not yet in place. */
    uint32_t budget, minimum_bytes, initial_bytes, peak_bytes;
    rl_count rows_learned, exhausted_at_row;
    rl_random random;
    uint32_t event_count;
    rl_event events[RL_EVENTS_KEPT];
    /* An image has these only as far as its learner needs, so a new one changes no older layout. */
    rillet_options options;
} rl_header;

_Static_assert(offsetof(rl_header, learner_id) == 52 && offsetof(rl_header, layout_version) == 53,
               "every layout has these here, so that a stale image is told from a corrupt one");

#define RL_OPTIONS_UP_TO(last) (offsetof(rillet_options, last) + sizeof((rillet_options *)0)->last)
#define RL_USUAL_OPTION_BYTES RL_OPTIONS_UP_TO(max_work)

/* The `further_option_bytes` of a learner that needs options after those. */
#define RL_FURTHER_OPTIONS_UP_TO(last)                                                             \
    ((RL_OPTIONS_UP_TO(last) - RL_USUAL_OPTION_BYTES + 3u) / 4u * 4u)

/* What a learner's size depends on. */
typedef struct {
    uint16_t features, nominal_features, classes;
} rl_shape;

/* The state of one call. rl_take can move the image and any block in it: it
 * updates these pointers, and all others must be found again. */
typedef struct rl_call {
    rl_header *header;
    rl_arena *arena;
    void *state;
    rl_screen *screen;
    uint16_t features, nominal_features; /* Of `row`: the screen's, unless it is compressed. */
    float *row;                          /* The screened row. */
    bool complete;                       /* Whether it has every value. */
    bool must_admit;        /* Set by the task: the model has no place for the target yet. */
    uint16_t known_classes; /* Set by rl_screening: those that there were before the row. */
    const rl_row *given;    /* Set by an intake whose learner may need more than `row` holds. */
    void *picked;           /* Scratch: one word for each feature, and one lane group more. */
    float *scores;          /* For each class, padded to whole lanes: the model's prediction. */
    float *spare;           /* Scratch of the same size. */
    float *shares;          /* Set by rl_anomaly: NULL, or the caller's room for each feature. */
    rillet_model *model;
    uint32_t moves; /* Changes whenever a reference that is not pinned may have gone stale. */
    uint32_t patch; /* Fixes the features that new observers get; 0 lets each draw its own. */
    rillet_status failure;
} rl_call;

/* Where a screen keeps one part of each feature's frame. The arrays before it take `per_lane`
 * bytes for each padded feature. This is data, so that a stored image can be asked too. */
typedef struct {
    uint8_t per_lane, first, stride;
} rl_frame_part;

/* How rows reach a learner: what follows the rl_screen, and what `row` holds. */
typedef struct {
    /* For each feature: in the screen, in `row` and in `picked`. */
    uint8_t frame_bytes, value_bytes, picked_bytes;

    /* A feature is nominal if this byte is `nominal_kind`. That float is then its highest code. */
    rl_frame_part kind, highest_code;
    uint8_t nominal_kind;

    /* These two are as rl_screen_init and rl_screen_is_valid. The first may be NULL for
     * rl_screen_init itself, so that firmware that only adopts is spared it. */
    void (*init)(rl_screen *screen, uint16_t features, const uint16_t *categories);
    bool (*is_valid)(const rl_screen *screen);

    /* Fill `row`. True if learning it must start by changing the model. */
    bool (*read)(rl_call *call, const rl_row *row);

    /* Have the learner learn the row that was read, and follow its values. `changed` if
     * `read` returned true, or the target has been admitted since. */
    void (*teach)(rl_call *call, const rl_row *row, const rl_target *target, float weight,
                  bool changed);

    /* rl_widen_scratch and rl_heap_is_valid. A learner that has `divide` does without both, so
     * that its firmware is spared the code of the heap. */
    bool (*widen_scratch)(rl_call *call, uint16_t classes);
    bool (*heap_is_valid)(const rl_header *header, bool has_store, uint8_t *scratch,
                          size_t scratch_bytes);
} rl_intake;

/* Screened floats, as described in screen.h. */
extern const rl_intake rl_screening;

/* The same, for a learner that overwrites `row`. It has twice the scratch in `picked`. */
extern const rl_intake rl_roomy_screening;

struct rillet_learner {
    /* Both are stored. The version rises with any change after which an older image would be
     * misread or refused, such as another minimum. */
    uint8_t id, layout_version;
    uint16_t state_bytes;
    uint8_t further_option_bytes;
    bool has_store;   /* A second root, for what it keeps beside its trees. */
    bool compresses;  /* Whether it turns a row of more features into `n_components` numbers. */
    bool takes_terms; /* After the features of a row. */
    const rl_task *task;
    const rl_intake *intake;

    /* The heap that is needed to learn at all; 0 if the options are invalid. */
    uint64_t (*minimum)(const rillet_options *options, const rl_shape *shape);

    /* Start. The state is zeroed. */
    void (*init)(rl_call *call);

    /* Set `scores` as the task reads them, or all to 0 if untrained. Changes nothing. */
    void (*predict)(const rl_call *call);

    /* Set `scores` exactly as `predict` would, then learn. */
    void (*learn)(rl_call *call, const rl_target *target, float weight);

    /* Try to free `bytes`, least useful first. With no block pinned, it must be
     * able to get down to the minimum. */
    void (*shed)(rl_call *call, uint32_t bytes);

    /* With rl_screening: convert what is stored about a feature whose frame has moved. */
    void (*reframe)(const rl_call *call, const rl_reframe *reframe);

    /* Optional: make use of a raised budget, changing no prediction. */
    void (*rebudget)(rl_call *call);

    /* Only for a learner that divides the whole heap itself, and so never runs full: lay it
     * out for this many classes, the class scratch included. False if the buffer is too short. */
    bool (*divide)(rl_call *call, uint16_t classes);

    /* Whether the state, and every block but holes and the class scratch, are safe to use
     * and can be shed down to the minimum. The header, the screen and the links are sound. */
    bool (*validate)(const rl_call *call);

    /* What tells this learner from others that share its functions. */
    const void *rules;
};

static inline void *rl_state(const rl_call *call)
{
    return call->state;
}

static inline size_t rl_option_bytes(const rillet_learner *learner)
{
    return RL_USUAL_OPTION_BYTES + learner->further_option_bytes;
}

static inline uint32_t rl_state_offset(const rillet_learner *learner)
{
    return (uint32_t)(offsetof(rl_header, options) + rl_option_bytes(learner));
}

static inline uint32_t rl_screen_offset(const rillet_learner *learner)
{
    return rl_state_offset(learner) + learner->state_bytes +
           learner->has_store * (uint32_t)sizeof(rl_ref);
}

/* From the start of the image. */
static inline uint32_t rl_frame_part_offset(const rillet_learner *learner,
                                            const rl_frame_part *part, uint16_t features,
                                            size_t feature)
{
    return rl_screen_offset(learner) + (uint32_t)sizeof(rl_screen) +
           rl_pad_to_lanes(features) * part->per_lane + part->first +
           (uint32_t)feature * part->stride;
}

/* Of the byte that tells whether a feature is nominal. */
static inline uint32_t rl_kind_offset(const rillet_config *config, size_t feature)
{
    const rillet_learner *learner = config->learner;
    return rl_frame_part_offset(learner, &learner->intake->kind, config->features, feature);
}

/* Whether that byte agrees with the configuration. */
static inline bool rl_is_kind_of(const rillet_config *config, size_t feature, uint8_t kind)
{
    return (kind == config->learner->intake->nominal_kind) ==
           (config->categories && config->categories[feature]);
}

/* For a learner that has a store. */
static inline rl_ref *rl_store_link(const rl_call *call)
{
    return (rl_ref *)call->screen - 1;
}

static inline bool rl_is_compressed(const rl_call *call)
{
    return call->features < call->screen->features;
}

/* As rl_screen_categories, for a feature of `row`. */
static inline uint16_t rl_categories(const rl_call *call, size_t feature)
{
    return RL_CATEGORIES && call->nominal_features ? rl_screen_categories(call->screen, feature)
                                                   : 0u;
}

static inline uint64_t rl_count_value(rl_count count)
{
    return (uint64_t)count.high << 32 | count.low;
}

static inline bool rl_has_run_full(const rl_header *header)
{
    return (header->exhausted_at_row.low | header->exhausted_at_row.high) != 0;
}

static inline uint32_t rl_class_scratch_floats(uint16_t classes)
{
    return 2u * rl_pad_to_lanes(classes ? classes : 1u);
}

/* The bytes that the budget leaves for the heap. */
static inline uint32_t rl_heap_budget(const rl_header *header)
{
    return header->budget - header->arena.start;
}

/* For validation: whether a block has this size, before rounding, and this many links. */
static inline bool rl_has_shape(const rl_block *block, uint32_t bytes, uint32_t links)
{
    return rl_block_bytes(block) == rl_round_to_grain(bytes) && rl_block_links(block) == links;
}

/* For validation: whether a link is empty or leads to a block of this kind. */
static inline bool rl_is_none_or(const rl_call *call, rl_ref ref, rl_kind kind)
{
    return !ref || rl_kind_at(call->arena, ref) == kind;
}

RL_TINY_INLINE bool rl_is_aligned(const void *address)
{
    return address && (uintptr_t)address % _Alignof(uint32_t) == 0;
}

/* Whether a model can be started: it has a buffer, or can ask for one. */
static inline bool rl_has_buffer(const rillet_model *model)
{
    return model && (rl_is_aligned(model->buffer) ||
                     (!model->buffer && model->capacity == 0 && model->enlarge));
}

static inline bool rl_is_started(const rillet_model *model)
{
    return model && model->learner && rl_is_aligned(model->buffer);
}

/* The minimum is reserved, so that the used size is always an acceptable budget. */
static inline uint32_t rl_used_bytes(const rl_header *header)
{
    return header->arena.top > header->minimum_bytes ? header->arena.top : header->minimum_bytes;
}

/* Start a call on an initialised model. */
void rl_call_begin(rl_call *call, rillet_model *model);

/* Start a call that only reads an image, through a model that `stand_in` gives room for. */
void rl_call_begin_reading(rl_call *call, rillet_model *stand_in, const rillet_learner *learner,
                           const void *image);

/* Have such a call write to the caller's scratch in place of the image's. False if it is short. */
bool rl_call_borrow_scratch(rl_call *call, void *scratch, size_t bytes);

/* Whether a stored header, of an image within `bytes`, is of the model that `config` describes. */
rillet_status rl_check_header(const rl_header *header, const rillet_config *config, uint32_t bytes);

/* Whether a stored heap's blocks and links are sound. `scratch` is as for rillet_validate. */
bool rl_heap_is_valid(const rl_header *header, bool has_store, uint8_t *scratch,
                      size_t scratch_bytes);

/* Find the call's pointers again. */
void rl_call_refresh(rl_call *call);

/* End a call in which a learner ran. Scratch is stored as zeros, so that an image does not
 * show what was predicted. */
void rl_clear_scratch(const rl_call *call);

/* False if the configuration's features or classes are out of range. */
bool rl_config_shape(const rillet_config *config, rl_shape *shape);

void rl_current_shape(const rl_call *call, rl_shape *shape);

static inline uint32_t rl_screen_bytes(const rillet_learner *learner, uint16_t features)
{
    return (uint32_t)sizeof(rl_screen) + rl_pad_to_lanes(features) * learner->intake->frame_bytes;
}

/* The scratch that `row` and `picked` share. */
uint32_t rl_row_scratch_bytes(const rillet_learner *learner, uint16_t features);

/* The bytes of the image that come before the heap. */
uint32_t rl_fixed_bytes(const rillet_learner *learner, uint16_t features);

uint32_t rl_class_scratch_bytes(uint16_t classes);

/* The smallest budget for this shape, with room for two classes at least; 0 if invalid. */
uint64_t rl_minimum_bytes(const rillet_learner *learner, const rillet_options *options,
                          const rl_shape *shape);

#endif
