#include "layout.h"

#include "grove.h"
#include "metric.h"
#include "store.h"
#include "tables.h"
#include "terms.h"

static void measure(rl_table_size *tables, const rl_braid_plan *plan, const rl_shape *shape)
{
    uint32_t features = shape->features, classes = rl_greater(plan->classes, 2u),
             logits = rl_logits(classes);
    uint32_t experts =
        2u + (plan->store > 0) + (plan->linear > 0) + rl_has_terms(plan) * RL_TERM_EXPERTS;
    for (size_t g = 0; g < RL_GROVES; g++) {
        const rl_grove_plan *grove = &plan->groves[g];
        experts += grove->trees > 0;
        rl_size_table(&tables[RL_GROVE_TABLE + g], grove->trees > 0,
                      (uint32_t)(sizeof(rl_braid_grove) + grove->trees * sizeof(rl_standing)));
        rl_size_table(&tables[RL_NODE_TABLE + g], grove->trees,
                      grove->nodes * (uint32_t)sizeof(rl_grove_node));
        rl_size_table(&tables[RL_ORDER_TABLE + g], 1, grove->rows * (uint32_t)2);
    }
    rl_measure_head(&tables[RL_HEAD_TABLE], plan->classes);
    rl_size_table(&tables[RL_OPINIONS_TABLE], 1, experts * classes);
    rl_size_table(&tables[RL_PRIOR_TABLE], 1, 2u * classes);
    for (size_t span = 0; span < RL_SPANS; span++) {
        rl_size_table(&tables[RL_RECENT_METRIC_TABLE + span], rl_has_metric(plan, span),
                      features * (uint32_t)RL_METRIC_BYTES);
    }
    rl_size_table(&tables[RL_SCORES_TABLE], plan->store > 0,
                  rl_pad_to_lanes(classes) * (uint32_t)sizeof(float));
    rl_size_table(&tables[RL_MEMORY_TABLE], plan->store > 0,
                  (uint32_t)sizeof(rl_memory) + classes * (uint32_t)sizeof(rl_class_record));
    rl_size_table(&tables[RL_QUANTILE_TABLE], features, plan->quantiles * (uint32_t)sizeof(float));
    rl_size_table(&tables[RL_LEVEL_TABLE], features, plan->quantiles);
    rl_size_table(&tables[RL_STORE_TABLE], features + rl_label_columns(classes), plan->store);
    rl_size_table(&tables[RL_COUNT_TABLE], 1, plan->store);
    rl_size_table(&tables[RL_LINEAR_TABLE], plan->linear ? features + 1u : 0u, 2u * logits);
    rl_size_table(&tables[RL_KNOTS_TABLE], plan->knots * (features - shape->nominal_features),
                  2u * (logits + 1u));
    rl_size_table(&tables[RL_CATEGORY_TABLE], plan->category_rows, 2u * (logits + 1u));
    rl_size_table(&tables[RL_TERM_HEAD_TABLE], rl_has_terms(plan),
                  (uint32_t)sizeof(rl_term_head) + classes * (uint32_t)sizeof(rl_term_class));
    rl_size_table(&tables[RL_TERM_TABLE], rl_term_slots(plan->terms), 2u * rl_term_cells(classes));
    rl_size_table(&tables[RL_WINDOW_TABLE], features + rl_label_columns(classes), plan->window);
    rl_size_table(&tables[RL_WORKSPACE_TABLE], plan->sample > 0,
                  rl_fit_workspace_bytes(plan->sample, classes));
}

uint32_t rl_plan_bytes(const rl_braid_plan *plan, const rl_shape *shape)
{
    rl_table_size tables[RL_TABLES];
    measure(tables, plan, shape);
    return rl_heap_bytes(tables, RL_TABLES);
}

void rl_braid_open(rl_braid *braid, const rl_call *call)
{
    braid->call = call;
    braid->state = rl_state(call);
    braid->plan = &braid->state->plan;
    braid->frames = rl_code_frames(call->screen);
    braid->codes = (uint8_t *)call->row;
    braid->features = call->screen->features;
    braid->classes = braid->plan->classes;
    braid->logits = (size_t)rl_logits(braid->plan->classes);
    braid->terms = 0;
    braid->label = 0;
    braid->weight = 0.0f;
    braid->variety = 1.0f;
    braid->usual_weight = braid->state->usual_weight;
    braid->continuity = 0.0f;
    braid->admitted = braid->replays = braid->calm = braid->lacks_class = false;
    braid->heard_count = 0;

    rl_shape shape;
    rl_current_shape(call, &shape);
    rl_table_size tables[RL_TABLES];
    measure(tables, braid->plan, &shape);
    rl_find_tables(call, tables, RL_TABLES, braid->tables);
}

void rl_braid_lay_out(rl_call *call, const rl_braid_plan *plan)
{
    rl_braid_state *state = rl_state(call);
    rl_shape shape;
    rl_current_shape(call, &shape);
    rl_table_size tables[RL_TABLES], wanted[RL_TABLES];
    measure(tables, &state->plan, &shape);
    measure(wanted, plan, &shape);
    rl_move_tables(call, tables, wanted, RL_TABLES);
    rl_copy_bytes(&state->plan, plan, sizeof *plan);
}
