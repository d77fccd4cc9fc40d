#define RL_TWO_GROUPS
#include "screen.h"

#include "vector.h"

/* The reach is this many times the greatest distance from the origin so far... */
#define MARGIN 16.0f
/* ...and the first few values may exceed even that by this factor. */
#define EARLY_MARGIN 64.0f
#define EARLY_VALUES 8u

/* A young frame is reviewed after 4, 8, ... values, then all share one period. */
#define FIRST_REVIEW 4u
#define LAST_YOUNG_REVIEW 128u
#define REVIEW_ROWS 256u

/* A run of strays is a lasting shift. Each adds 2 and each other value takes 1 away. */
#define LASTING_RUN 16u

/* Strays this frequent (about 1%) are data, and the reach widens towards them. */
#define COMMON_STRAYS 12u
#define STRAY_ROWS 1024u
#define WIDEST_OCTAVES 20

/* Values that span this many octaves less than usual have changed their unit. */
#define NARROWED_OCTAVES 7

/* Values this many octaves further from the origin than they span are losing resolution. */
#define DISTANT_OCTAVES 14

/* How far the scale may lag behind the usual span. A settled one that lags more has a new unit. */
#define YOUNG_SLACK_OCTAVES 1
#define SLACK_OCTAVES 4

/* This many octaves of the furthest strays are squeezed into one. */
#define SQUEEZE 128u

/* As exponents of two. */
#define NARROWEST_SPAN -100
#define WIDEST_SPAN 114
#define UNKNOWN_SPAN (NARROWEST_SPAN - 1)

/* Up to LAST_YOUNG_REVIEW, a stage is the number of values that a young frame has had. */
enum {
    SETTLED = LAST_YOUNG_REVIEW + 1u,
    NARROWING, /* Settled, but the latest review found a narrow span. */
    CONSTANT,
    EMPTY,
    NOMINAL
};

/* In `suspect`: a class has explained strays of this feature. */
#define EXPLAINED 0x80u

/* In `strays`, the run is counted below this and the strays in multiples of it. */
#define ONE_STRAY LASTING_RUN

typedef struct {
    uint8_t stage;
    uint8_t strays;
    uint8_t suspect;   /* The tag of the class whose strays may be data. */
    int8_t usual_span; /* As an exponent of two. */
} status;

/* One padded array for each, so that the loops over features are wide. LEAST and MOST
 * are the extremes since the last review, measured from the origin. A nominal
 * feature is never reviewed, so its MOST is the highest code. */
enum {
    ORIGIN,
    SCALE,
    REACH,
    LEAST,
    MOST,
    STATUS
};

typedef struct {
    uint16_t feature;
    float *origin, *scale, *reach, *least, *most;
    status *status;
    const rl_taught_row *taught;
} frame;

static size_t lanes_of(const rl_screen *screen)
{
    return (size_t)rl_pad_to_lanes(screen->features);
}

RL_TINY_INLINE float *array(const rl_screen *screen, size_t which)
{
    return (float *)(screen + 1) + which * lanes_of(screen);
}

static status *status_of(const rl_screen *screen, size_t feature)
{
    return (status *)array(screen, STATUS) + feature;
}

static void locate(frame *found, const rl_screen *screen, size_t feature,
                   const rl_taught_row *taught)
{
    found->feature = (uint16_t)feature;
    found->origin = array(screen, ORIGIN) + feature;
    found->scale = array(screen, SCALE) + feature;
    found->reach = array(screen, REACH) + feature;
    found->least = array(screen, LEAST) + feature;
    found->most = array(screen, MOST) + feature;
    found->status = status_of(screen, feature);
    found->taught = taught;
}

static float offset_from(float origin, const rl_row *row, size_t feature)
{
    float offset;
    row->subtract(row->values, feature, 1, &origin, &offset);
    return offset;
}

static float raw_value(const rl_row *row, size_t feature)
{
    return offset_from(0.0f, row, feature);
}

static bool is_sane(float value)
{
    return rl_abs(value) <= RL_LARGEST_VALUE;
}

/* Strays of any size fit the limit, and keep their order: the furthest go by their logarithm. */
static float squeeze(float value)
{
    uint32_t size = rl_bits(rl_abs(value)), knee = rl_bits(0.5f * RL_SCREENED_LIMIT);
    uint32_t excess = size > knee ? size - knee : 0u;
    return rl_from_bits(rl_bits(value) - excess + excess / SQUEEZE);
}

RL_SHARED static float within_limit(float value)
{
    return rl_flush(rl_clamp(value, RL_SCREENED_LIMIT));
}

static bool is_young(const status *state)
{
    return state->stage < SETTLED;
}

static bool is_straying(const status *state)
{
    return state->strays % ONE_STRAY > 0;
}

static void start_span(const frame *f)
{
    *f->least = 4.0f * RL_LARGEST_VALUE;
    *f->most = -4.0f * RL_LARGEST_VALUE;
}

static void reach_at_least(const frame *f, float distance)
{
    *f->reach = rl_max(*f->reach, rl_min(distance, 2.0f * RL_LARGEST_VALUE));
}

static bool outgrows_scale(const frame *f)
{
    int32_t usual = f->status->usual_span, lag = usual + rl_exponent(*f->scale);
    int32_t slack = is_young(f->status) ? YOUNG_SLACK_OCTAVES : SLACK_OCTAVES;
    return usual != UNKNOWN_SPAN && (lag > slack || lag < -slack);
}

/* Move to `origin`, bring the scale in line with the span and reach, and tell the learner. */
static void move_frame(const frame *f, float origin, bool forget)
{
    int32_t unit = outgrows_scale(f) ? f->status->usual_span : -rl_exponent(*f->scale);
    int32_t finest = rl_exponent(rl_max(*f->reach, 0.0f)) + 1 - rl_exponent(RL_SCREENED_LIMIT);
    unit = unit < finest ? finest : unit;

    rl_reframe reframe;
    reframe.feature = f->feature;
    reframe.forget = forget;
    reframe.shift = *f->origin - origin;
    reframe.old_scale = *f->scale;
    reframe.new_scale = rl_power_of_two(-unit);
    if (forget || origin != *f->origin || reframe.new_scale != reframe.old_scale) {
        *f->origin = origin;
        *f->scale = reframe.new_scale;
        f->taught->reframe(f->taught->call, &reframe);
    }
}

static int8_t span_exponent(float span)
{
    int32_t exponent = rl_exponent(span);
    return (int8_t)(exponent < NARROWEST_SPAN ? NARROWEST_SPAN : exponent);
}

static void make_young(const frame *f, int8_t usual_span)
{
    f->status->stage = 0;
    f->status->strays = 0;
    f->status->suspect &= EXPLAINED;
    f->status->usual_span = usual_span;
    start_span(f);
}

/* Note a review's span. True if it is narrow in a young frame, or for the second time. */
static bool track_span(const frame *f, int8_t exponent)
{
    status *state = f->status;
    if (exponent + NARROWED_OCTAVES <= state->usual_span) {
        /* A class that is taught on its own may have any spread, and no rows to spare. */
        if (f->taught->in_turn && is_young(state)) {
            return false;
        }
        bool lasting = state->stage != SETTLED;
        state->stage = NARROWING;
        return lasting;
    }
    if (is_young(state)) {
        state->usual_span = exponent;
    } else {
        /* One step at a time tracks the median, which a spike cannot move. */
        int step = (exponent > state->usual_span) - (exponent < state->usual_span);
        state->usual_span = (int8_t)(state->usual_span + step);
        state->stage = SETTLED;
    }
    return false;
}

/* If one class is being taught, the others keep their shapes, so their values must still count. */
static void reset_reach(const frame *f)
{
    *f->reach = 0.0f;
    if (f->taught->in_turn) {
        f->status->suspect |= EXPLAINED;
    }
}

/* Judge the values since the last review. `latest` is a recent one, or the origin. */
static void review(const frame *f, float latest)
{
    status *state = f->status;
    float least = *f->least, span = *f->most - least;
    float distance = rl_max(*f->most, -least);
    start_span(f);
    if (span < 0.0f || is_straying(state)) {
        return;
    }
    if (span > 0.0f && track_span(f, span_exponent(span))) {
        reset_reach(f);
        reach_at_least(f, MARGIN * (span + rl_abs(latest) * 0x1p-24f));
        make_young(f, span_exponent(span));
        move_frame(f, latest, true);
        return;
    }
    /* From far enough, all values have the same offset, and it does not lead back to them. */
    bool distant = span > 0.0f ? rl_exponent(distance) > span_exponent(span) + DISTANT_OCTAVES
                               : is_young(state) || *f->origin + least != latest;
    bool new_unit = span > 0.0f && !is_young(state) && outgrows_scale(f);
    if (new_unit) {
        reset_reach(f);
    }
    reach_at_least(f, MARGIN * distance);
    move_frame(f, distant ? latest : *f->origin, new_unit);
}

static void follow_stray(const frame *f)
{
    status *state = f->status;
    if (state->suspect == (EXPLAINED | f->taught->tag)) {
        /* Early on, every class is new. So if the run goes on into one that does not explain it,
         * it was an error code after all. */
        if (state->stage < EARLY_VALUES && is_straying(state)) {
            state->strays |= LASTING_RUN - 2u;
        }
        return;
    }
    bool lasting = state->strays % ONE_STRAY + 2u >= LASTING_RUN;
    state->strays = (uint8_t)(state->strays + ONE_STRAY + 2u);
    if (lasting) {
        /* Keep none of the reach, so that a return to the old values is noticed too. */
        make_young(f, state->usual_span);
        state->stage = EMPTY;
        *f->reach = -1.0f;
        move_frame(f, *f->origin, true);
    } else if (state->strays >= COMMON_STRAYS * ONE_STRAY) {
        state->strays %= ONE_STRAY;
        if (rl_exponent(*f->reach) < state->usual_span + WIDEST_OCTAVES) {
            reach_at_least(f, MARGIN * *f->reach);
            move_frame(f, *f->origin, false);
        }
    }
}

static void follow_value(const frame *f, float value, float offset)
{
    status *state = f->status;
    state->strays = (uint8_t)(state->strays - is_straying(state));
    if (state->suspect == f->taught->tag) {
        state->suspect = 0;
    }
    if (!is_young(state)) {
        return;
    }
    reach_at_least(f, MARGIN * rl_abs(offset));
    uint8_t values = ++state->stage;
    if (values >= FIRST_REVIEW && (values & (values - 1u)) == 0) {
        review(f, value);
    }
    move_frame(f, *f->origin, false);
    if (state->stage == LAST_YOUNG_REVIEW) {
        state->stage = SETTLED;
    }
}

/* The rare work that is not wide. True if the next row needs it too. */
static bool follow_features(const rl_taught_row *taught)
{
    uint32_t rows = taught->number + 1u;
    bool watching = false;
    for (size_t j = 0; j < taught->screen->features; j++) {
        frame f;
        locate(&f, taught->screen, j, taught);
        status *state = f.status;
        if (state->stage >= CONSTANT) {
            continue;
        }
        float value = raw_value(taught->row, j), offset = offset_from(*f.origin, taught->row, j);
        bool usual = is_sane(value) && rl_abs(offset) <= *f.reach;
        if (usual) {
            follow_value(&f, value, offset);
        } else if (is_sane(value)) {
            follow_stray(&f);
        }
        bool settled = state->stage == SETTLED || state->stage == NARROWING;
        if (rows % REVIEW_ROWS == 0 && settled) {
            review(&f, usual ? value : *f.origin + *f.least);
        }
        if (rows % STRAY_ROWS == 0) {
            state->strays %= ONE_STRAY;
        }
        bool suspects = state->suspect > 0 && state->suspect < EXPLAINED;
        watching |= is_young(state) || is_straying(state) || suspects;
    }
    return watching;
}

static void open_frame(const frame *f, float value)
{
    status *state = f->status;
    float origin = state->stage == EMPTY ? value + 0.0f : *f->origin;
    float distance = rl_abs(offset_from(origin, f->taught->row, f->feature));
    /* A long constant run would outweigh the real values for as long again, and one
     * that began as strays is a sensor's error code. */
    bool woke = state->stage == CONSTANT && !f->taught->arrives &&
                (f->taught->number >= REVIEW_ROWS || state->usual_span != UNKNOWN_SPAN);
    if (state->stage == EMPTY) {
        state->stage = CONSTANT;
        *f->reach = distance;
    } else {
        if (state->stage == CONSTANT) {
            make_young(f, span_exponent(distance));
            f->taught->screen->is_watching = true;
        }
        reach_at_least(f, MARGIN * distance);
    }
    /* No class brought this change, so none excuses the narrow spans that will undo it. */
    if (woke) {
        f->taught->screen->turn = f->taught->tag;
    }
    move_frame(f, origin, woke);
}

static void judge_stray(status *state, const rl_taught_row *taught)
{
    if (state->suspect == taught->tag) {
        state->suspect |= EXPLAINED;
    } else if (taught->arrives) {
        state->suspect = (uint8_t)((state->suspect & EXPLAINED) | taught->tag);
    } else if (state->suspect < EXPLAINED) {
        /* Strays of several classes are an error code or a new unit. */
        state->suspect = 0;
    }
}

_Static_assert(STATUS * sizeof(float) + sizeof(status) == RL_FRAME_BYTES, "a frame's size");

void rl_screen_init(rl_screen *screen, uint16_t features, const uint16_t *categories)
{
    screen->features = features;
    rl_fill_lanes(array(screen, REACH), lanes_of(screen), -1.0f);
    for (size_t j = 0; j < features; j++) {
        frame f;
        locate(&f, screen, j, NULL);
        make_young(&f, UNKNOWN_SPAN);
        *f.scale = 1.0f;
        if (categories && categories[j]) {
            f.status->stage = NOMINAL;
            *f.reach = (float)(RILLET_CATEGORY_CODES - 1u);
            *f.most = rl_max((float)categories[j] - 1.0f, 1.0f);
        } else {
            f.status->stage = EMPTY;
        }
    }
}

uint16_t rl_screen_categories(const rl_screen *screen, size_t feature)
{
    bool nominal = status_of(screen, feature)->stage == NOMINAL;
    return RL_CATEGORIES && nominal ? (uint16_t)(array(screen, MOST)[feature] + 1.0f) : nominal;
}

bool rl_screen_apply(const rl_screen *screen, const rl_row *row, float *offsets, float *screened)
{
    size_t lanes = lanes_of(screen);
    const float *origin = array(screen, ORIGIN);
    const float *scale = origin + SCALE * lanes, *reach = origin + REACH * lanes;
    rl_wide_int lacking = rl_wide_bits(rl_splat(0.0f));
    row->subtract(row->values, 0, screen->features, origin, offsets);
    RL_EACH_SPAN (j, half, lanes) {
        rl_wide offset = rl_load_span(offsets + j, half), factor = rl_load_span(scale + j, half);
        /* False for NaN too. */
        rl_wide_int within = rl_wide_abs(offset) <= rl_load_span(reach + j, half);
        rl_wide scaled = rl_wide_flush(offset * factor);
        rl_store_span(screened + j, half, rl_select(within, scaled, rl_splat(RL_MISSING)));
        /* Padding has no scale. */
        lacking |= rl_wide_bits(rl_select(within, rl_splat(0.0f), factor));
    }
    return !rl_any(lacking != 0);
}

bool rl_screen_restore_strays(const rl_screen *screen, uint8_t tag, const float *offsets,
                              float *screened)
{
    bool strays = false;
    for (size_t j = 0; j < screen->features; j++) {
        frame f;
        locate(&f, screen, j, NULL);
        if (screened[j] == RL_MISSING && is_sane(offsets[j] + *f.origin)) {
            strays = true;
            if ((tag ? f.status->suspect : f.status->suspect & EXPLAINED) == (EXPLAINED | tag)) {
                screened[j] = within_limit(squeeze(offsets[j] * *f.scale));
            }
        }
    }
    return strays;
}

void rl_screen_open(const rl_taught_row *taught)
{
    for (size_t j = 0; j < taught->screen->features; j++) {
        frame f;
        locate(&f, taught->screen, j, taught);
        uint8_t stage = f.status->stage;
        float value = raw_value(taught->row, j);
        float distance = rl_abs(offset_from(*f.origin, taught->row, j));
        if (stage == NOMINAL || !is_sane(value) || distance <= *f.reach) {
            continue;
        }
        if (stage >= CONSTANT || (stage < EARLY_VALUES && distance <= EARLY_MARGIN * *f.reach)) {
            open_frame(&f, value);
        } else {
            judge_stray(f.status, taught);
        }
    }
}

void rl_screen_note(rl_screen *screen, const float *offsets, const float *screened)
{
    size_t lanes = lanes_of(screen);
    float *least = array(screen, LEAST), *most = least + lanes;
    RL_EACH_SPAN (j, half, lanes) {
        rl_wide offset = rl_load_span(offsets + j, half);
        rl_wide low = rl_load_span(least + j, half), high = rl_load_span(most + j, half);
        rl_wide_int present = rl_is_present(rl_load_span(screened + j, half));
        rl_store_span(least + j, half, rl_wide_min(rl_select(present, offset, low), low));
        rl_store_span(most + j, half, rl_wide_max(rl_select(present, offset, high), high));
    }
}

void rl_screen_follow(const rl_taught_row *taught, bool complete)
{
    if (!complete || taught->screen->is_watching || (taught->number + 1u) % REVIEW_ROWS == 0) {
        taught->screen->is_watching = follow_features(taught);
    }
}

float rl_screen_fence(const rl_screen *screen, size_t feature)
{
    frame f;
    locate(&f, screen, feature, NULL);
    return f.status->suspect >= EXPLAINED && *f.reach > 0.0f ? *f.reach * *f.scale : RL_MISSING;
}

double rl_screen_restore(const rl_screen *screen, size_t feature, float value)
{
    return (double)array(screen, ORIGIN)[feature] +
           (double)value / (double)array(screen, SCALE)[feature];
}

static bool frame_is_valid(const frame *f)
{
    if (f->status->stage == NOMINAL) {
        float last_code = (float)(RILLET_CATEGORY_CODES - 1u);
        /* A build without categories refuses the image next, for having other features. */
        return !RL_CATEGORIES ||
               (*f->origin == 0.0f && *f->scale == 1.0f && *f->reach == last_code &&
                f->status->suspect == 0 && rl_all_within(f->most, 1, 1.0f, last_code));
    }
    int32_t usual = f->status->usual_span;
    return f->status->stage < NOMINAL && *f->scale > 0.0f && rl_mantissa(*f->scale) == 1.0f &&
           *f->reach * *f->scale <= RL_SCREENED_LIMIT && usual >= UNKNOWN_SPAN &&
           usual <= WIDEST_SPAN;
}

bool rl_screen_is_valid(const rl_screen *screen)
{
    float limit = 8.0f * RL_LARGEST_VALUE;
    bool valid = rl_all_within(array(screen, ORIGIN), STATUS * lanes_of(screen), -limit, limit);
    for (size_t j = 0; valid && j < lanes_of(screen); j++) {
        frame f;
        locate(&f, screen, j, NULL);
        valid = j < screen->features ? frame_is_valid(&f) : *f.reach < 0.0f && !rl_bits(*f.scale);
    }
    return valid;
}

float rl_reframe_value(const rl_reframe *reframe, float value)
{
    float offset = rl_clamp(value / reframe->old_scale, 4.0f * RL_LARGEST_VALUE) + reframe->shift;
    return within_limit(offset * reframe->new_scale);
}
