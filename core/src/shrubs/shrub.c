#include "shrub.h"

#include "../numeric/vector.h"

static uint32_t bit_of(size_t slot)
{
    return (uint32_t)1u << slot % RL_SLOTS_PER_WORD;
}

uint16_t rl_shrub_descend(const rl_shrub *shrub, const float *row)
{
    const rl_twig *twigs = rl_twigs(shrub);
    size_t at = 0;
    while (twigs[at].link & RL_TWIG_TESTS) {
        const rl_twig *test = twigs + at;
        float value = row[test->feature];
        bool right = rl_bits(value) == rl_bits(RL_MISSING)
                         ? !(test->link & RL_TWIG_MISSING_GOES_LEFT)
                         : value > test->threshold;
        at = (test->link & RL_TWIG_NEXT) + (size_t)right;
    }
    return (uint16_t)at;
}

void rl_shrub_note(rl_shrub *shrub, size_t slot, uint16_t leaf, uint32_t label)
{
    const rl_twig *first = rl_twigs(shrub) + leaf;
    bool missed = (first->link != 0) | (first->label != label);
    uint32_t *word = rl_misses(shrub) + slot / RL_SLOTS_PER_WORD;
    *word = (*word & ~bit_of(slot)) | (missed ? bit_of(slot) : 0u);
    if (!shrub->lean) {
        rl_missed_leaves(shrub)[slot] = leaf;
    }
}

static void note_all(rl_shrub *shrub, const rl_window *window)
{
    for (size_t slot = 0; slot < window->rows; slot++) {
        uint16_t leaf = rl_shrub_descend(shrub, rl_window_row(window, slot));
        rl_shrub_note(shrub, slot, leaf, rl_answers(window)[slot].label);
    }
}

void rl_shrub_copy(rl_shrub *to, const rl_shrub *from, const rl_window *window, bool lean)
{
    to->weight = from->weight;
    to->words = rl_words_for(window->slots);
    to->lean = lean;
    to->twigs = from->twigs;
    for (size_t i = 0; i < from->twigs; i++) {
        rl_twig *twig = rl_twigs(to) + i;
        twig->threshold = rl_twigs(from)[i].threshold;
        twig->feature = rl_twigs(from)[i].feature;
        twig->link = rl_twigs(from)[i].link;
    }
    note_all(to, window);
}

void rl_shrub_clone(rl_shrub *to, const rl_shrub *from)
{
    size_t first = offsetof(rl_shrub, weight), bytes = (size_t)rl_bytes_of_shrub(from);
    rl_copy_bytes((uint8_t *)to + first, (const uint8_t *)from + first, bytes - first);
}

void rl_shrub_reframe(rl_shrub *shrub, const rl_window *window, const rl_reframe *reframe)
{
    for (size_t i = 0; i < shrub->twigs; i++) {
        rl_twig *twig = rl_twigs(shrub) + i;
        if (twig->link & RL_TWIG_TESTS && twig->feature == reframe->feature &&
            twig->threshold != RL_ANY_VALUE) {
            twig->threshold = rl_reframe_value(reframe, twig->threshold);
        }
    }
    if (reframe->forget) {
        note_all(shrub, window);
    }
}

static bool is_leaf(const rl_shrub *shrub, size_t at)
{
    return at < shrub->twigs && !(rl_twigs(shrub)[at].link & RL_TWIG_TESTS);
}

/* Links lead only forwards, so every walk ends. */
static bool twig_is_valid(const rl_shrub *shrub, size_t at, uint16_t features, uint16_t classes)
{
    const rl_twig *twig = rl_twigs(shrub) + at;
    if (twig->link & RL_TWIG_TESTS) {
        size_t left = twig->link & RL_TWIG_NEXT;
        return left > at && left + 1u < shrub->twigs && twig->feature < features &&
               rl_all_within(&twig->threshold, 1, -RL_MISSING, RL_MISSING);
    }
    /* A denormal share could leave a total of votes whose inverse overflows. */
    return (!twig->link || (twig->link > at && is_leaf(shrub, twig->link))) &&
           twig->label < classes &&
           (twig->share == 0.0f || rl_all_within(&twig->share, 1, RL_TINY, 1.0f));
}

bool rl_shrub_is_valid(const rl_shrub *shrub, const rl_window *window, uint16_t classes)
{
    bool valid = rl_block_kind(&shrub->block) == RL_SHRUB &&
                 rl_block_bytes(&shrub->block) >= sizeof *shrub && shrub->lean <= 1u &&
                 shrub->words == rl_words_for(window->slots) &&
                 rl_has_shape(&shrub->block, rl_bytes_of_shrub(shrub), 1) && shrub->twigs > 0 &&
                 shrub->twigs <= rl_most_twigs(RL_MAX_WINDOW) &&
                 rl_all_within(&shrub->weight, 1, RL_TINY, 2.0f) && rl_bits(shrub->slope) == 0;
    for (size_t at = 0; valid && at < shrub->twigs; at++) {
        valid = twig_is_valid(shrub, at, window->features, classes);
    }
    for (size_t slot = 0; valid && slot < shrub->words * RL_SLOTS_PER_WORD; slot++) {
        valid =
            !(rl_misses(shrub)[slot / RL_SLOTS_PER_WORD] & bit_of(slot)) ||
            (slot < window->rows && (shrub->lean || is_leaf(shrub, rl_missed_leaves(shrub)[slot])));
    }
    return valid;
}
