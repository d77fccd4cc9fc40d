/* A memo spares the lesson of a row that has just been predicted its coding and its searches.
 *
 * It lies outside the model and changes no result. Whoever gives one with a lesson vouches that
 * neither the row nor the model has changed since. Only the Python binding does, since
 * rillet_learn gives a C program its prediction with the lesson. */
#ifndef RL_BRAID_MEMO_H
#define RL_BRAID_MEMO_H

#include "search.h"

#define RL_MEMO_SEARCHES 3u

typedef struct {
    rl_query query;
    uint32_t keys[RL_MOST_NEIGHBOURS];
} rl_noted_search;

/* A learner answers a lesson's row as it did before, which uses up all that was noted. */
typedef struct rl_memo {
    bool is_noting, has_codes, has_news;
    uint16_t classes;
    size_t searches;
    rl_noted_search noted[RL_MEMO_SEARCHES];
    uint8_t codes[];
} rl_memo;

/* NULL if there is none. A new class has moved the tables that it tells of. */
static inline rl_memo *rl_memo_of(const rl_braid *braid)
{
    const rl_call *call = braid->call;
    rl_memo *memo = RL_WIDTH > 1u && call->given ? call->given->memo : NULL;
    return memo && memo->classes == call->header->classes ? memo : NULL;
}

static inline void rl_note_codes(const rl_braid *braid, bool has_news)
{
    rl_memo *memo = rl_memo_of(braid);
    if (memo && memo->is_noting) {
        rl_copy_bytes(memo->codes, braid->codes, braid->features);
        memo->has_codes = true;
        memo->has_news = has_news;
    }
}

static inline bool rl_recall_codes(const rl_braid *braid, bool *has_news)
{
    rl_memo *memo = rl_memo_of(braid);
    if (!memo || memo->is_noting || !memo->has_codes) {
        return false;
    }
    rl_copy_bytes(braid->codes, memo->codes, braid->features);
    memo->has_codes = false;
    *has_news = memo->has_news;
    return true;
}

static inline void rl_note_search(const rl_braid *braid, const rl_query *query,
                                  const uint32_t *keys)
{
    rl_memo *memo = rl_memo_of(braid);
    if (memo && memo->is_noting && memo->searches < RL_MEMO_SEARCHES) {
        rl_noted_search *noted = &memo->noted[memo->searches++];
        noted->query = *query;
        rl_copy_bytes(noted->keys, keys, sizeof noted->keys);
    }
}

static inline bool rl_recall_search(const rl_braid *braid, const rl_query *query, uint32_t *keys)
{
    rl_memo *memo = rl_memo_of(braid);
    for (size_t i = 0; memo && !memo->is_noting && i < memo->searches; i++) {
        rl_noted_search *noted = &memo->noted[i];
        const rl_query *own = &noted->query;
        if (own->codes == query->codes && own->table == query->table &&
            own->steps == query->steps && own->head == query->head && own->rows == query->rows &&
            own->per_age == query->per_age) {
            rl_copy_bytes(keys, noted->keys, sizeof noted->keys);
            noted->query.table = NULL;
            return true;
        }
    }
    return false;
}

#endif
