#include "sliding.h"

#include "../model/budget.h"
#include "../numeric/vector.h"
#include "shed.h"
#include "single.h"
#include "tree.h"

/* The default of the authors' program. */
#define MOST_CHOSEN_ROWS 50000u

#define SLIDES_PER_WINDOW 4u

/* The window is a chain of panes, the newest first, so that it is taken as it fills. */
#define USUAL_PANE_BYTES 4096u

/* Followed by its rows: the screened values, then the weight and the label. */
typedef struct {
    rl_block block;
    rl_ref older;
    uint32_t rows;
} pane;

static pane *pane_at(const rl_call *call, rl_ref ref)
{
    return ref ? rl_at(call->arena, ref) : NULL;
}

#define EACH_PANE(call, each)                                                                      \
    for (pane *each = pane_at(call, *rl_store_link(call)); each; each = pane_at(call, each->older))

static uint32_t row_bytes(uint16_t features)
{
    return (features + (uint32_t)2) * (uint32_t)sizeof(float);
}

static float *row_of(const rl_call *call, const pane *of, uint32_t row)
{
    return (float *)(of + 1) + (size_t)(row * (call->features + (uint32_t)2));
}

static uint32_t pane_rows(uint32_t window, uint16_t features)
{
    uint32_t usual = USUAL_PANE_BYTES / row_bytes(features), most = window / SLIDES_PER_WINDOW;
    return usual == 0 ? 1u : usual < most ? usual : most;
}

static uint32_t pane_bytes(uint32_t window, uint16_t features)
{
    return rl_round_to_grain((uint32_t)sizeof(pane) +
                             pane_rows(window, features) * row_bytes(features));
}

static uint32_t room_in(const rl_call *call, const pane *of)
{
    return (rl_block_bytes(&of->block) - (uint32_t)sizeof *of) / row_bytes(call->features);
}

static uint32_t count_panes(uint32_t window, uint16_t features)
{
    return (window - 1u) / pane_rows(window, features) + 1u;
}

static uint64_t window_bytes(uint32_t window, uint16_t features)
{
    return (uint64_t)count_panes(window, features) * pane_bytes(window, features);
}

uint64_t rl_sliding_minimum(const rillet_options *options, const rl_shape *shape)
{
    uint32_t window = options->window ? options->window : RL_LEAST_SLIDING_WINDOW;
    return window < RL_LEAST_SLIDING_WINDOW ? 0u : window_bytes(window, shape->features);
}

/* A chosen window has half of what the budget holds beyond the minimum. */
void rl_sliding_choose(const rl_call *call)
{
    rl_header *header = call->header;
    uint32_t spare_bytes = rl_limit(header) - header->minimum_bytes;
    uint32_t rows = RL_LEAST_SLIDING_WINDOW + spare_bytes / 2u / row_bytes(call->features);
    rows = rows < MOST_CHOSEN_ROWS ? rows : MOST_CHOSEN_ROWS;
    header->window = header->options.window ? header->options.window : (uint16_t)rows;
}

/* Drop the oldest panes, until those that are left have neither more rows nor more bytes. */
static void trim(const rl_call *call, uint32_t most_rows, uint64_t most_bytes)
{
    uint32_t rows = 0, bytes = 0;
    rl_ref *link = rl_store_link(call);
    EACH_PANE (call, each) {
        bytes += rl_block_bytes(&each->block);
        if (rows + each->rows > most_rows || bytes > most_bytes) {
            break;
        }
        rows += each->rows;
        link = &each->older;
    }
    rl_arena_free(call->arena, link);
    ((rl_sliding *)rl_state(call))->rows = rows;
}

static pane *pane_with_room(rl_call *call)
{
    pane *newest = pane_at(call, *rl_store_link(call));
    if (newest && newest->rows < room_in(call, newest)) {
        return newest;
    }
    rl_ref ref = rl_take(call, RL_WINDOW, 1, pane_bytes(call->header->window, call->features));
    if (ref) {
        rl_attach(call->arena, &pane_at(call, ref)->older, *rl_store_link(call));
        rl_attach(call->arena, rl_store_link(call), ref);
    }
    return pane_at(call, ref);
}

bool rl_sliding_keep(rl_call *call, uint16_t label, float weight)
{
    pane *newest = pane_with_room(call);
    if (!newest) {
        return false;
    }
    float *kept = row_of(call, newest, newest->rows++);
    rl_copy(kept, call->row, call->features);
    kept[call->features] = weight;
    kept[call->features + 1u] = (float)label;

    uint32_t window = call->header->window;
    bool full = ++((rl_sliding *)rl_state(call))->rows >= window;
    if (full) {
        trim(call, window - window / SLIDES_PER_WINDOW, RILLET_MAX_BUDGET);
    }
    return full;
}

static pane *pane_of_age(const rl_call *call, uint32_t age)
{
    EACH_PANE (call, each) {
        if (age-- == 0) {
            return each;
        }
    }
    return NULL;
}

void rl_sliding_replay(rl_call *call, void (*learn)(rl_call *call, uint16_t label, float weight))
{
    bool complete = call->complete;
    call->complete = false;
    const pane *each = pane_of_age(call, 0);
    for (uint32_t age = 0; each; age++, each = each ? pane_at(call, each->older) : NULL) {
        for (uint32_t row = each->rows; each && row-- > 0;) {
            const float *kept = row_of(call, each, row);
            uint32_t moves = call->moves;
            rl_copy(call->row, kept, call->features);
            learn(call, (uint16_t)kept[call->features + 1u], kept[call->features]);
            each = moves == call->moves ? each : pane_of_age(call, age);
        }
    }
    call->complete = complete;
}

void rl_sliding_shed(rl_call *call, uint32_t bytes)
{
    uint32_t target = rl_arena_live_bytes(call->arena) - bytes;
    rl_sliding_choose(call);
    trim(call, call->header->window, window_bytes(call->header->window, call->features));
    rl_trees_shed_to(call, target);
}

void rl_sliding_reframe(const rl_call *call, const rl_reframe *reframe)
{
    EACH_PANE (call, each) {
        for (uint32_t row = 0; row < each->rows; row++) {
            float *value = row_of(call, each, row) + reframe->feature;
            bool stays = *value != RL_MISSING && !reframe->forget;
            *value = stays ? rl_reframe_value(reframe, *value) : RL_MISSING;
        }
    }
    rl_trees_reframe(call, reframe);
}

void rl_sliding_rebudget(rl_call *call)
{
    rl_sliding_choose(call);
    rl_trees_relax(call);
}

static bool row_is_valid(const rl_call *call, const float *kept)
{
    bool valid =
        rl_all_within(kept + call->features, 1, RL_LIGHTEST_WEIGHT, RL_HEAVIEST_WEIGHT) &&
        rl_all_within(kept + call->features + 1u, 1, 0.0f, (float)call->header->classes - 1.0f);
    for (size_t j = 0; j < call->features; j++) {
        float most =
            rl_categories(call, j) ? (float)(RILLET_CATEGORY_CODES - 1u) : RL_SCREENED_LIMIT;
        valid &= kept[j] == RL_MISSING || rl_abs(kept[j]) <= most;
    }
    return valid;
}

/* The panes of a window that was given fit its share of the minimum. */
static bool pane_is_valid(const rl_call *call, const pane *each)
{
    uint32_t given = call->header->options.window, bytes = rl_block_bytes(&each->block);
    bool valid = rl_block_kind(&each->block) == RL_WINDOW && rl_block_links(&each->block) == 1 &&
                 bytes > sizeof *each && each->rows > 0 && each->rows <= room_in(call, each) &&
                 (!given || bytes == pane_bytes(given, call->features));
    for (uint32_t row = 0; valid && row < each->rows; row++) {
        valid = row_is_valid(call, row_of(call, each, row));
    }
    return valid;
}

bool rl_sliding_validate(const rl_call *call)
{
    const rl_header *header = call->header;
    uint32_t rows = 0;
    EACH_PANE (call, each) {
        if (!pane_is_valid(call, each)) {
            return false;
        }
        rows += each->rows;
    }
    return rows == ((const rl_sliding *)rl_state(call))->rows &&
           header->window >= RL_LEAST_SLIDING_WINDOW &&
           (!header->options.window || header->window == header->options.window) &&
           rl_single_validate(call);
}
