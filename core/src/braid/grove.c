#include "grove.h"

#include "../numeric/vector.h"
#include "mixer.h"

#define WHOLE_LOSS 65535.0f
#define LOSS_ROWS 128.0f

/* A tree's vote is halved for each such part of the loss by which it trails the best... */
#define HALVING_LOSS (WHOLE_LOSS * 0.03f)
/* ...and after this many halvings it sleeps. */
#define SLEEPING_HALVINGS 4.0f

/* A leaf counts as if it also had this many rows of no class in particular. */
#define BLANK_ROWS 2.0f
#define DOUBT 0.01f

#define KEEPSAKES_PER_CONCEPT 2u

/* A new plan may have cut the tree short, and then some rows reach no leaf. */
static rl_grove_node *find_leaf(const rl_braid *braid, size_t grove, size_t tree)
{
    rl_grove_node *nodes = rl_grove_nodes(braid, grove, tree);
    for (uint32_t at = 0, count = braid->plan->groves[grove].nodes; at < count;) {
        rl_grove_node *node = &nodes[at];
        if (!rl_is_test(node)) {
            return node->kind == RL_LEAF_NODE ? node : NULL;
        }
        at = node->test.first_child +
             (uint32_t)rl_goes_second(node, braid->codes[node->test.feature]);
    }
    return NULL;
}

static void count_label(rl_grove_node *node, uint16_t label)
{
    uint16_t *labels = node->leaf.labels;
    uint8_t *votes = node->leaf.votes;
    if (node->rows == UINT8_MAX) {
        node->rows /= 2u;
        votes[0] /= 2u;
        votes[1] /= 2u;
    }
    node->rows++;
    size_t place = label == labels[0] ? 0u : label == labels[1] ? 1u : votes[1] <= votes[0];
    if (labels[place] == label || votes[place] <= 1u) {
        votes[place] = (uint8_t)(labels[place] == label ? votes[place] + 1u : 1u);
        labels[place] = label;
    } else {
        votes[place]--;
    }
}

static uint16_t least_loss(const rl_braid *braid, size_t grove)
{
    const rl_standing *standings = rl_braid_grove_of(braid, grove)->standings;
    uint32_t least = UINT16_MAX;
    for (size_t tree = 0; tree < braid->plan->groves[grove].trees; tree++) {
        least = rl_lesser(least, standings[tree].fitted ? standings[tree].loss : UINT16_MAX);
    }
    return (uint16_t)least;
}

/* The share of a leaf's rows that one of its two classes has. */
static float share_of(const rl_grove_node *node, size_t place)
{
    return (float)node->leaf.votes[place] / ((float)node->rows + BLANK_ROWS);
}

static void judge(const rl_braid *braid, rl_standing *standing, float right_share)
{
    float miss = rl_max(1.0f - right_share, 0.0f), loss = (float)standing->loss;
    float rate = braid->weight / (LOSS_ROWS + braid->weight);
    standing->loss = (uint16_t)(loss + rate * (WHOLE_LOSS * miss * miss - loss) + 0.5f);
}

void rl_consult_grove(rl_braid *braid, size_t grove)
{
    float *shares = braid->call->spare, doubt = RL_TINY;
    float best = (float)least_loss(braid, grove), per_class = 1.0f / (float)braid->classes;
    rl_fill_lanes(shares, (size_t)rl_pad_to_lanes((uint32_t)braid->classes), 0.0f);
    for (size_t tree = 0; tree < braid->plan->groves[grove].trees; tree++) {
        rl_standing *standing = &rl_braid_grove_of(braid, grove)->standings[tree];
        float halvings = ((float)standing->loss - best) * (1.0f / HALVING_LOSS);
        bool awake = halvings < SLEEPING_HALVINGS, asked = awake || rl_is_learning(braid);
        rl_grove_node *node = standing->fitted && asked ? find_leaf(braid, grove, tree) : NULL;
        if (!node) {
            continue;
        }
        const uint16_t *labels = node->leaf.labels;
        float first = share_of(node, 0), second = share_of(node, 1);
        float rest = rl_max(1.0f - first - second, 0.0f) * per_class;
        if (awake) {
            float weight = rl_exp2(-halvings);
            shares[labels[0]] += weight * first;
            shares[labels[1]] += weight * second;
            doubt += weight * (rest + DOUBT);
        }
        if (rl_is_learning(braid)) {
            judge(braid, standing,
                  rest + (braid->label == labels[0]   ? first
                          : braid->label == labels[1] ? second
                                                      : 0.0f));
        }
        if (awake && braid->admitted) {
            count_label(node, braid->label);
        }
    }
    rl_mixer_hear_shares(braid, (rl_expert)(RL_SMALL_TREES + grove), doubt);
}

static uint16_t age_of(const rl_braid_grove *grove, size_t tree)
{
    return (uint16_t)(grove->serial - grove->standings[tree].serial);
}

uint16_t rl_grove_clear_slot(const rl_braid *braid, size_t which)
{
    rl_braid_grove *grove = rl_braid_grove_of(braid, which);
    size_t trees = braid->plan->groves[which].trees, keepsakes = 0, oldest = 0;
    for (size_t tree = 0; tree < trees; tree++) {
        keepsakes += grove->standings[tree].keepsake != 0;
    }
    /* Keepsakes may fill half of the grove. */
    bool crowded = keepsakes > trees / 2u;
    uint32_t highest = 0;
    for (size_t tree = 0; tree < trees; tree++) {
        const rl_standing *standing = &grove->standings[tree];
        uint32_t rank = !standing->fitted                      ? UINT32_MAX
                        : (standing->keepsake != 0) == crowded ? age_of(grove, tree) + (uint32_t)1
                                                               : 0u;
        if (rank > highest) {
            highest = rank;
            oldest = tree;
        }
    }
    grove->standings[oldest].fitted = grove->standings[oldest].keepsake = 0;
    return (uint16_t)oldest;
}

void rl_grove_admit(const rl_braid *braid, size_t which, size_t tree)
{
    rl_braid_grove *grove = rl_braid_grove_of(braid, which);
    rl_standing *standing = &grove->standings[tree];
    standing->loss = (uint16_t)rl_lesser(least_loss(braid, which), UINT16_MAX / 2u);
    standing->serial = ++grove->serial;
    standing->fitted = 1;
}

void rl_grove_remember(const rl_braid *braid, size_t which)
{
    rl_braid_grove *grove = rl_braid_grove_of(braid, which);
    for (size_t tree = 0; tree < braid->plan->groves[which].trees; tree++) {
        if (grove->standings[tree].fitted && age_of(grove, tree) < KEEPSAKES_PER_CONCEPT) {
            grove->standings[tree].keepsake = 1;
        }
    }
}
