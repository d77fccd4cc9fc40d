#define RL_TWO_GROUPS
#include "screen.h"

#include "../numeric/vector.h"
#include "frames.h"

/* This many octaves of the furthest strays are squeezed into one. */
#define SQUEEZE 128u

void rl_frame_locate(rl_frame *found, const rl_screen *screen, size_t feature,
                     const rl_taught_row *taught)
{
    found->feature = (uint16_t)feature;
    found->origin = rl_screen_array(screen, RL_ORIGINS) + feature;
    found->scale = rl_screen_array(screen, RL_FRAME_SCALES) + feature;
    found->reach = rl_screen_array(screen, RL_REACHES) + feature;
    found->least = rl_screen_array(screen, RL_LEAST) + feature;
    found->most = rl_screen_array(screen, RL_MOST) + feature;
    found->status = rl_frame_status_of(screen, feature);
    found->taught = taught;
}

void rl_frame_start_span(const rl_frame *f)
{
    *f->least = 4.0f * RL_LARGEST_VALUE;
    *f->most = -4.0f * RL_LARGEST_VALUE;
}

void rl_frame_make_young(const rl_frame *f, int8_t usual_span)
{
    f->status->stage = 0;
    f->status->strays = 0;
    f->status->suspect &= RL_EXPLAINED;
    f->status->usual_span = usual_span;
    rl_frame_start_span(f);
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

void rl_screen_init(rl_screen *screen, uint16_t features, const uint16_t *categories)
{
    screen->features = features;
    rl_fill_lanes(rl_screen_array(screen, RL_REACHES), rl_screen_lanes(screen), -1.0f);
    for (size_t j = 0; j < features; j++) {
        rl_frame f;
        rl_frame_locate(&f, screen, j, NULL);
        rl_frame_make_young(&f, RL_UNKNOWN_SPAN);
        *f.scale = 1.0f;
        if (categories && categories[j]) {
            f.status->stage = RL_NOMINAL;
            *f.reach = (float)(RILLET_CATEGORY_CODES - 1u);
            *f.most = rl_max((float)categories[j] - 1.0f, 1.0f);
        } else {
            f.status->stage = RL_EMPTY;
        }
    }
}

uint16_t rl_screen_categories(const rl_screen *screen, size_t feature)
{
    bool nominal = RL_CATEGORIES && rl_frame_status_of(screen, feature)->stage == RL_NOMINAL;
    return nominal ? (uint16_t)(rl_screen_array(screen, RL_MOST)[feature] + 1.0f) : 0u;
}

bool rl_screen_apply(const rl_screen *screen, const rl_row *row, float *offsets, float *screened)
{
    size_t lanes = rl_screen_lanes(screen);
    const float *origin = rl_screen_array(screen, RL_ORIGINS);
    const float *scale = origin + RL_FRAME_SCALES * lanes, *reach = origin + RL_REACHES * lanes;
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
        rl_frame f;
        rl_frame_locate(&f, screen, j, NULL);
        if (screened[j] == RL_MISSING && rl_is_sane(offsets[j] + *f.origin)) {
            strays = true;
            if ((tag ? f.status->suspect : f.status->suspect & RL_EXPLAINED) ==
                (RL_EXPLAINED | tag)) {
                screened[j] = within_limit(squeeze(offsets[j] * *f.scale));
            }
        }
    }
    return strays;
}

void rl_screen_note(rl_screen *screen, const float *offsets, const float *screened)
{
    size_t lanes = rl_screen_lanes(screen);
    float *least = rl_screen_array(screen, RL_LEAST), *most = least + lanes;
    RL_EACH_SPAN (j, half, lanes) {
        rl_wide offset = rl_load_span(offsets + j, half);
        rl_wide low = rl_load_span(least + j, half), high = rl_load_span(most + j, half);
        rl_wide_int present = rl_is_present(rl_load_span(screened + j, half));
        rl_store_span(least + j, half, rl_wide_min(rl_select(present, offset, low), low));
        rl_store_span(most + j, half, rl_wide_max(rl_select(present, offset, high), high));
    }
}

float rl_screen_fence(const rl_screen *screen, size_t feature)
{
    rl_frame f;
    rl_frame_locate(&f, screen, feature, NULL);
    return f.status->suspect >= RL_EXPLAINED && *f.reach > 0.0f ? *f.reach * *f.scale : RL_MISSING;
}

double rl_screen_restore(const rl_screen *screen, size_t feature, float value)
{
    return (double)rl_screen_array(screen, RL_ORIGINS)[feature] +
           (double)value / (double)rl_screen_array(screen, RL_FRAME_SCALES)[feature];
}

static bool frame_is_valid(const rl_frame *f)
{
    if (f->status->stage == RL_NOMINAL) {
        float last_code = (float)(RILLET_CATEGORY_CODES - 1u);
        /* A build without categories refuses the image next, for having other features. */
        return !RL_CATEGORIES ||
               (*f->origin == 0.0f && *f->scale == 1.0f && *f->reach == last_code &&
                f->status->suspect == 0 && rl_all_within(f->most, 1, 1.0f, last_code));
    }
    int32_t usual = f->status->usual_span;
    return f->status->stage < RL_NOMINAL && *f->scale > 0.0f && rl_mantissa(*f->scale) == 1.0f &&
           *f->reach * *f->scale <= RL_SCREENED_LIMIT && usual >= RL_UNKNOWN_SPAN &&
           usual <= RL_WIDEST_SPAN;
}

bool rl_screen_is_valid(const rl_screen *screen)
{
    bool valid =
        rl_all_within(rl_screen_array(screen, RL_ORIGINS), RL_STATUSES * rl_screen_lanes(screen),
                      -RL_FRAME_LIMIT, RL_FRAME_LIMIT);
    for (size_t j = 0; valid && j < rl_screen_lanes(screen); j++) {
        rl_frame f;
        rl_frame_locate(&f, screen, j, NULL);
        valid = j < screen->features ? frame_is_valid(&f) : *f.reach < 0.0f && !rl_bits(*f.scale);
    }
    return valid;
}

float rl_reframe_value(const rl_reframe *reframe, float value)
{
    float offset = rl_clamp(value / reframe->old_scale, 4.0f * RL_LARGEST_VALUE) + reframe->shift;
    return within_limit(offset * reframe->new_scale);
}
