from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "clock.h" nogil:
    uint64_t clock_nanoseconds()
    uint64_t clock_ticks()
    uint64_t clock_thread_nanoseconds()

cdef extern from "model/option_limits.h" nogil:
    const uint32_t RL_UNBOUNDED_BRAID, RL_MAX_WINDOW, RL_MAX_BRANCH_LENGTH, RL_LEAST_SLIDING_WINDOW
    const float RL_MAX_LAMBDA, RL_LEAST_FALSE_ALARM_RATE, RL_MOST_FALSE_ALARM_RATE
    const float RL_LEAST_COVERAGE, RL_MOST_COVERAGE

cdef extern from "rillet.h" nogil:
    ctypedef bint c_bool "bool"

    const uint32_t RILLET_MAX_FEATURES, RILLET_MAX_CLASSES, RILLET_MAX_TREES, RILLET_MAX_BUDGET
    const uint32_t RILLET_NAMED_CATEGORIES, RILLET_CATEGORY_BUCKETS
    const uint32_t RILLET_SIGNAL_MIN_WINDOW, RILLET_SIGNAL_MAX_WINDOW, RILLET_SIGNAL_MAX_CHANNELS
    const uint32_t RILLET_UNBOUNDED, RILLET_NO_LABEL, RILLET_STORAGE_UNIT

    ctypedef enum rillet_status:
        RILLET_OK, RILLET_CLASS_REFUSED, RILLET_BUDGET_TOO_SMALL, RILLET_AT_LIMIT, RILLET_NO_MEMORY
        RILLET_CORRUPT_IMAGE, RILLET_OTHER_LAYOUT, RILLET_OTHER_CONFIG, RILLET_OTHER_FEATURES
        RILLET_WINDOW_READY

    ctypedef enum rillet_on_full:
        RILLET_ADAPT, RILLET_FREEZE

    ctypedef struct rillet_learner:
        pass

    ctypedef struct rillet_options:
        float grace_period, confidence, tie_threshold, reevaluation_period
        uint16_t leaf_prediction, max_features, max_depth, max_branch_length, extra_steps, loss
        uint16_t n_trees, window, variant, n_components
        uint32_t max_work
        float lambda_param, warning_confidence, drift_confidence, step_size
        float idle_activity, busy_activity, false_alarm_rate, coverage

    ctypedef struct rillet_config:
        const rillet_learner *learner
        uint32_t budget
        rillet_on_full on_full
        uint32_t seed
        uint16_t features, classes
        c_bool closed_classes
        const uint16_t *categories
        rillet_options options
        uint32_t schema_fingerprint

    ctypedef struct rillet_model:
        const rillet_learner *learner
        void *buffer
        uint32_t capacity
        c_bool (*enlarge)(rillet_model *model, uint32_t bytes) noexcept nogil

    ctypedef struct rillet_prediction:
        uint16_t label
        float *probabilities
        size_t capacity
        float score
        float *shares
        float value, low, high
        float rests[3]

    ctypedef struct rillet_usage:
        uint32_t budget_bytes, used_bytes, initial_bytes, peak_bytes
        uint64_t rows_learned, exhausted_at_row
        uint32_t window
        uint16_t classes, trees
        c_bool frozen

    ctypedef struct rillet_event:
        uint64_t row
        int kind
        uint32_t bytes_wanted, bytes_freed

    uint64_t rillet_minimum_bytes(const rillet_config *config)
    rillet_status rillet_init(rillet_model *model, const rillet_config *config)
    rillet_status rillet_adopt(rillet_model *model, const rillet_config *config, uint32_t bytes,
                               uint8_t *scratch, size_t scratch_bytes)
    size_t RILLET_SCRATCH_BYTES(size_t features, size_t classes)
    rillet_status rillet_predict_image_doubles(const rillet_learner *learner, const void *image,
                                               const double *values, size_t features,
                                               rillet_prediction *prediction, void *scratch,
                                               size_t scratch_bytes)
    rillet_status rillet_predict_doubles(rillet_model *model, const double *values, size_t features,
                                         rillet_prediction *prediction)
    rillet_status rillet_learn_answered_doubles(rillet_model *model, const double *values,
                                                size_t features, uint16_t label, float weight,
                                                uint16_t answer, float probability)
    rillet_status rillet_learn_late_doubles(rillet_model *model, const double *values,
                                            size_t features, double target, float weight,
                                            double low, double high)
    rillet_status rillet_novelty_doubles(rillet_model *model, const double *values, size_t features,
                                         float *novelty)
    uint32_t rillet_least_budget(const rillet_model *model)
    rillet_status rillet_set_budget(rillet_model *model, uint32_t budget)
    uint32_t rillet_used_bytes(const rillet_model *model)
    rillet_status rillet_get_usage(const rillet_model *model, rillet_usage *usage)
    uint32_t rillet_event_count(const rillet_model *model)
    c_bool rillet_get_event(const rillet_model *model, uint32_t age, rillet_event *event)
    rillet_status rillet_known_answer(rillet_model *model, const rillet_config *config,
                                      float *values, uint32_t *answer)
    uint16_t rillet_category_bucket(const char *utf8, size_t length)
    float rillet_category_fraction(const char *utf8, size_t length)

    enum:
        RILLET_MAX_NUMBER_TERMS
        RILLET_SENTENCE_BYTES

    ctypedef struct rillet_name:
        const char *utf8
        size_t length

    size_t rillet_word_terms(const rillet_name *key, const char *utf8, size_t length, float *terms,
                             size_t room)
    size_t rillet_category_terms(const rillet_name *key, const char *utf8, size_t length,
                                 float *terms, size_t room)
    size_t rillet_number_terms(const rillet_name *key, float value, float *terms, size_t room)
    void rillet_date_parts(double seconds, double *hour, double *weekday)

    ctypedef struct rillet_signal_config:
        uint16_t channels, window, hop
        c_bool compact

    ctypedef struct rillet_signal:
        const float *features
        float *scratch

    uint16_t rillet_signal_features(const rillet_signal_config *config)
    uint32_t rillet_signal_bytes(const rillet_signal_config *config)
    rillet_status rillet_signal_start(rillet_signal *signal, const rillet_signal_config *config,
                                      void *buffer, size_t bytes)
    rillet_status rillet_signal_push(rillet_signal *signal, const float *sample, size_t channels,
                                     uint16_t label)
    uint32_t rillet_signal_known_answer(rillet_signal *signal, float *sample)

cdef extern from "model/extend.h" nogil:
    rillet_status rl_adopt_extending(rillet_model *model, const rillet_config *config,
                                     uint32_t bytes, uint8_t *scratch, size_t scratch_bytes)

cdef extern from "learners.h" nogil:
    const rillet_learner *find_learner(const char *name)

cdef extern from "anatomy.h" nogil:
    enum: PART_COUNT
    const char **PART_NAMES

    ctypedef struct tree_node:
        uint32_t children[2]
        uint16_t feature, heavier_child, majority
        double threshold, unit, majority_weight, weight

    void measure_parts(const rillet_model *model, uint32_t *bytes)
    uint16_t category_codes(const rillet_model *model, size_t feature)
    uint32_t tree_root(const rillet_model *model)
    tree_node read_node(const rillet_model *model, uint32_t ref)

cdef extern from "memo.h" nogil:
    ctypedef struct memo:
        double *values
        c_bool is_fresh

    rillet_status predict_noting(rillet_model *model, memo *own, size_t features,
                                 const double *values, size_t length, rillet_prediction *prediction)
    rillet_status learn_recalling(rillet_model *model, memo *own, size_t features,
                                  const double *values, size_t length, uint16_t label, float weight,
                                  rillet_prediction *prediction)
    rillet_status learn_value_recalling(rillet_model *model, memo *own, size_t features,
                                        const double *values, double target, float weight,
                                        rillet_prediction *prediction)
