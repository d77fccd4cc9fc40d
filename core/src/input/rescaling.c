#include "rescaling.h"

#include "frames.h"

/* The reach is this many times the greatest distance from the origin so far... */
#define MARGIN 16.0f
/* ...and the first few values may exceed even that by this factor. */
#define EARLY_MARGIN 64.0f
#define EARLY_VALUES 8u

/* A young frame is reviewed after 4, 8, ... values, then all share one period. */
#define FIRST_REVIEW 4u
#define REVIEW_ROWS 256u

/* A run of strays is a lasting shift. Each adds 2 and each other value takes 1 away. */
#define LASTING_RUN 16u

/* In `strays`, the run is counted below this and the strays in multiples of it. */
#define ONE_STRAY LASTING_RUN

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

static float raw_value(const rl_row *row, size_t feature)
{
    return rl_row_offset(row, feature, 0.0f);
}

static bool is_young(const rl_frame_status *state)
{
    return state->stage < RL_SETTLED;
}

static bool is_straying(const rl_frame_status *state)
{
    return state->strays % ONE_STRAY > 0;
}

static void reach_at_least(const rl_frame *f, float distance)
{
    *f->reach = rl_max(*f->reach, rl_min(distance, 2.0f * RL_LARGEST_VALUE));
}

static bool outgrows_scale(const rl_frame *f)
{
    int32_t usual = f->status->usual_span, lag = usual + rl_exponent(*f->scale);
    int32_t slack = is_young(f->status) ? YOUNG_SLACK_OCTAVES : SLACK_OCTAVES;
    return usual != RL_UNKNOWN_SPAN && (lag > slack || lag < -slack);
}

/* Move to `origin`, bring the scale in line with the span and reach, and tell the learner. */
static void move_frame(const rl_frame *f, float origin, bool forget)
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
    return (int8_t)(exponent < RL_NARROWEST_SPAN ? RL_NARROWEST_SPAN : exponent);
}

/* Note a review's span. True if it is narrow in a young frame, or for the second time. */
static bool track_span(const rl_frame *f, int8_t exponent)
{
    rl_frame_status *state = f->status;
    if (exponent + NARROWED_OCTAVES <= state->usual_span) {
        /* A class that is taught on its own may have any spread, and no rows to spare. */
        if (f->taught->in_turn && is_young(state)) {
            return false;
        }
        bool lasting = state->stage != RL_SETTLED;
        state->stage = RL_NARROWING;
        return lasting;
    }
    if (is_young(state)) {
        state->usual_span = exponent;
    } else {
        /* One step at a time tracks the median, which a spike cannot move. */
        int step = (exponent > state->usual_span) - (exponent < state->usual_span);
        state->usual_span = (int8_t)(state->usual_span + step);
        state->stage = RL_SETTLED;
    }
    return false;
}

/* If one class is being taught, the others keep their shapes, so their values must still count. */
static void reset_reach(const rl_frame *f)
{
    *f->reach = 0.0f;
    if (f->taught->in_turn) {
        f->status->suspect |= RL_EXPLAINED;
    }
}

/* Judge the values since the last review. `latest` is a recent one, or the origin. */
static void review(const rl_frame *f, float latest)
{
    rl_frame_status *state = f->status;
    float least = *f->least, span = *f->most - least;
    float distance = rl_max(*f->most, -least);
    rl_frame_start_span(f);
    if (span < 0.0f || is_straying(state)) {
        return;
    }
    if (span > 0.0f && track_span(f, span_exponent(span))) {
        reset_reach(f);
        reach_at_least(f, MARGIN * (span + rl_abs(latest) * 0x1p-24f));
        rl_frame_make_young(f, span_exponent(span));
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

static void follow_stray(const rl_frame *f)
{
    rl_frame_status *state = f->status;
    if (state->suspect == (RL_EXPLAINED | f->taught->tag)) {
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
        rl_frame_make_young(f, state->usual_span);
        state->stage = RL_EMPTY;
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

static void follow_value(const rl_frame *f, float value, float offset)
{
    rl_frame_status *state = f->status;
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
    if (state->stage == RL_LAST_YOUNG_REVIEW) {
        state->stage = RL_SETTLED;
    }
}

/* The rare work that is not wide. True if the next row needs it too. */
static bool follow_features(const rl_taught_row *taught)
{
    uint32_t rows = taught->number + 1u;
    bool watching = false;
    for (size_t j = 0; j < taught->screen->features; j++) {
        rl_frame f;
        rl_frame_locate(&f, taught->screen, j, taught);
        rl_frame_status *state = f.status;
        if (state->stage >= RL_CONSTANT) {
            continue;
        }
        float value = raw_value(taught->row, j), offset = rl_row_offset(taught->row, j, *f.origin);
        bool usual = rl_is_sane(value) && rl_abs(offset) <= *f.reach;
        if (usual) {
            follow_value(&f, value, offset);
        } else if (rl_is_sane(value)) {
            follow_stray(&f);
        }
        bool settled = state->stage == RL_SETTLED || state->stage == RL_NARROWING;
        if (rows % REVIEW_ROWS == 0 && settled) {
            review(&f, usual ? value : rl_clamp(*f.origin + *f.least, RL_FRAME_LIMIT));
        }
        if (rows % STRAY_ROWS == 0) {
            state->strays %= ONE_STRAY;
        }
        bool suspects = state->suspect > 0 && state->suspect < RL_EXPLAINED;
        watching |= is_young(state) || is_straying(state) || suspects;
    }
    return watching;
}

static void open_frame(const rl_frame *f, float value)
{
    rl_frame_status *state = f->status;
    float origin = state->stage == RL_EMPTY ? value + 0.0f : *f->origin;
    float distance = rl_abs(rl_row_offset(f->taught->row, f->feature, origin));
    /* A long constant run would outweigh the real values for as long again, and one
     * that began as strays is a sensor's error code. */
    bool woke = state->stage == RL_CONSTANT && !f->taught->arrives &&
                (f->taught->number >= REVIEW_ROWS || state->usual_span != RL_UNKNOWN_SPAN);
    if (state->stage == RL_EMPTY) {
        state->stage = RL_CONSTANT;
        *f->reach = distance;
    } else {
        if (state->stage == RL_CONSTANT) {
            rl_frame_make_young(f, span_exponent(distance));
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

static void judge_stray(rl_frame_status *state, const rl_taught_row *taught)
{
    if (state->suspect == taught->tag) {
        state->suspect |= RL_EXPLAINED;
    } else if (taught->arrives) {
        state->suspect = (uint8_t)((state->suspect & RL_EXPLAINED) | taught->tag);
    } else if (state->suspect < RL_EXPLAINED) {
        /* Strays of several classes are an error code or a new unit. */
        state->suspect = 0;
    }
}

void rl_screen_open(const rl_taught_row *taught)
{
    for (size_t j = 0; j < taught->screen->features; j++) {
        rl_frame f;
        rl_frame_locate(&f, taught->screen, j, taught);
        uint8_t stage = f.status->stage;
        float value = raw_value(taught->row, j);
        float distance = rl_abs(rl_row_offset(taught->row, j, *f.origin));
        if (stage == RL_NOMINAL || !rl_is_sane(value) || distance <= *f.reach) {
            continue;
        }
        if (stage >= RL_CONSTANT || (stage < EARLY_VALUES && distance <= EARLY_MARGIN * *f.reach)) {
            open_frame(&f, value);
        } else {
            judge_stray(f.status, taught);
        }
    }
}

void rl_screen_follow(const rl_taught_row *taught, bool complete)
{
    if (!complete || taught->screen->is_watching || (taught->number + 1u) % REVIEW_ROWS == 0) {
        taught->screen->is_watching = follow_features(taught);
    }
}
