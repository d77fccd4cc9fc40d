/* rillet: stream learning in a fixed number of bytes.
 *
 * A model is one buffer that the caller owns. The core allocates nothing, calls
 * no library and has no global state. Compile it without fused or fast math
 * (-ffp-contract=off), or results will differ between targets. If no feature is
 * nominal and no row has terms, defining RILLET_NO_CATEGORIES leaves out their code.
 *
 * A negative status is an error. Unless a function says otherwise, it has then
 * written nothing. Only the learners that a program names are linked.
 *
 * Start every struct that you fill as zeros. A later release adds fields only at
 * the end of a struct, and 0 in them will mean what the earlier one did.
 */
#ifndef RILLET_H
#define RILLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Inlined at link time, the core would take on its caller's floating-point flags. */
#ifdef __GNUC__
#define RILLET_API __attribute__((noinline))
#else
#define RILLET_API
#endif

#define RILLET_MAX_FEATURES 32768u
#define RILLET_MAX_CLASSES 4096u
#define RILLET_MAX_TREES 4096u
#define RILLET_MAX_BUDGET 0x80000000ul

/* A signal's window is a power of two between the first two. */
#define RILLET_SIGNAL_MIN_WINDOW 16u
#define RILLET_SIGNAL_MAX_WINDOW 4096u
#define RILLET_SIGNAL_MAX_CHANNELS 256u

/* A nominal feature's value is a code below RILLET_CATEGORY_CODES. */
#define RILLET_NAMED_CATEGORIES 512u
#define RILLET_CATEGORY_BUCKETS 128u
#define RILLET_CATEGORY_CODES (RILLET_NAMED_CATEGORIES + RILLET_CATEGORY_BUCKETS)

/* As a budget: grow as far as RILLET_MAX_BUDGET, and never shed. Braid stops at 8 MiB. */
#define RILLET_UNBOUNDED 0xFFFFFFFFul

/* As a predicted label: the model has learned nothing yet. As a sample's or a window's: none. */
#define RILLET_NO_LABEL 0xFFFFu

/* The anomaly detector predicts one of these two. It learns rows that have RILLET_NO_LABEL, or
 * RILLET_NORMAL if they are known to be normal. */
#define RILLET_NORMAL 0u
#define RILLET_ALARM 1u

/* The scratch that rillet_predict_image needs. */
#define RILLET_SCRATCH_BYTES(features, classes)                                                    \
    (48ul * (((features) + 3ul) / 4ul) + 48ul * (((classes) + 3ul) / 4ul) + 64ul)

/* A checkpoint is read in multiples of the first. It is written in units of the largest power of
 * two between them that divides its slot, so a slot of whole erase sectors suits any flash. */
#define RILLET_STORAGE_UNIT 32u
#define RILLET_MAX_WRITE_UNIT 512u

/* The least slot that holds any checkpoint of a model with this budget: 32 bytes more. */
#define RILLET_SLOT_BYTES(budget)                                                                  \
    (((budget) + 2ul * RILLET_STORAGE_UNIT - 1ul) / RILLET_STORAGE_UNIT * RILLET_STORAGE_UNIT)

/* The largest budget whose every checkpoint fits a slot of this size. */
#define RILLET_BUDGET_FOR_SLOT(slot_bytes)                                                         \
    (((slot_bytes) / RILLET_STORAGE_UNIT - 1ul) * RILLET_STORAGE_UNIT)

typedef enum {
    RILLET_OK = 0,
    RILLET_UNTRAINED = 1,     /* There is no prediction yet, or a detector is warming up. */
    RILLET_FROZEN = 2,        /* Not learned: the model has stopped for good. */
    RILLET_CLASS_REFUSED = 3, /* Not learned: there is no room for the row's class. */
    RILLET_WINDOW_READY = 4,  /* The sample has completed a window. */
    /* Null, misaligned or out of range; a row of another length; a model that is not started. */
    RILLET_BAD_ARGUMENT = -1,
    RILLET_BUDGET_TOO_SMALL = -2,
    RILLET_AT_LIMIT = -3,          /* An unbounded model has reached RILLET_MAX_BUDGET. */
    RILLET_NO_MEMORY = -4,         /* A buffer or slot is too short, and could not be enlarged. */
    RILLET_CORRUPT_IMAGE = -5,     /* Unsound, or with a wrong checksum. */
    RILLET_OTHER_LAYOUT = -6,      /* The image is from a release with another layout. */
    RILLET_OTHER_CONFIG = -7,      /* The image has another learner or other options. */
    RILLET_OTHER_FEATURES = -8,    /* Its features, categories or classes mean something else. */
    RILLET_BAD_LABEL = -9,         /* Skips a class, is unlisted, or is another task's. */
    RILLET_NO_CHECKPOINT = -10,    /* Both slots are blank, torn or unreadable. */
    RILLET_STORAGE_FAILED = -11,   /* A callback failed, or what was written did not read back. */
    RILLET_WRONG_ARITHMETIC = -12, /* This build does not compute what the host does. */
    RILLET_OTHER_MODEL = -13       /* The checkpoint grew from another model than this one. */
} rillet_status;

typedef enum {
    RILLET_ADAPT,
    RILLET_FREEZE
} rillet_on_full;

typedef enum {
    RILLET_LEAF_ADAPTIVE, /* Whichever of the other two has been right more often. */
    RILLET_LEAF_MAJORITY,
    RILLET_LEAF_NAIVE_BAYES
} rillet_leaf_prediction;

typedef enum {
    RILLET_LOSS_CROSS_ENTROPY,
    RILLET_LOSS_SQUARED
} rillet_loss;

typedef enum {
    RILLET_EVENT_SHED,         /* State was given up to make room. */
    RILLET_EVENT_DENIED,       /* The model went on without the growth it wanted. */
    RILLET_EVENT_FREEZE,       /* Learning stopped. */
    RILLET_EVENT_SHRINK,       /* rillet_set_budget gave up state. */
    RILLET_EVENT_CLASS_REFUSED /* A new class did not fit. */
} rillet_event_kind;

typedef struct rillet_learner rillet_learner;

extern const rillet_learner rillet_braid;
extern const rillet_learner rillet_naive_bayes;
extern const rillet_learner rillet_hoeffding_tree;
extern const rillet_learner rillet_hoeffding_adaptive_tree;
extern const rillet_learner rillet_extremely_fast_tree;
extern const rillet_learner rillet_plastic_tree;
extern const rillet_learner rillet_strict_hoeffding_tree;
extern const rillet_learner rillet_green_hoeffding_tree;
extern const rillet_learner rillet_extremely_fast_adaptive_tree;
extern const rillet_learner rillet_concept_adapting_tree;
extern const rillet_learner rillet_adaptive_random_forest;
extern const rillet_learner rillet_streaming_random_patches;
extern const rillet_learner rillet_compressed_random_forest;
extern const rillet_learner rillet_streaming_boosted_trees;
extern const rillet_learner rillet_shrub_ensemble;

/* These have no classes. */
extern const rillet_learner rillet_braid_regressor;
extern const rillet_learner rillet_anomaly_detector;

/* Leave 0 in the options that a learner has no use for, since an image may keep them too. */
typedef struct {
    /* Trees */
    float grace_period;         /* Weight between a leaf's tries at a split; above 0. */
    float confidence;           /* Chance of a wrong split, in (0, 1). Higher grows faster. */
    float tie_threshold;        /* Split anyway once the bound is below this. */
    uint16_t leaf_prediction;   /* A rillet_leaf_prediction. */
    uint16_t max_features;      /* Features that each leaf or tree draws; 0 for all. */
    float reevaluation_period;  /* Weight between reviews of a test; above 0. */
    uint16_t max_depth;         /* Most tests on a path; 0 for no limit. */
    uint16_t max_branch_length; /* Levels that a restructuring spans, from 1 to 8. */
    /* Ensembles */
    float lambda_param;       /* Mean Poisson weight of a row, up to 16. */
    float warning_confidence; /* ADWIN's delta for starting a background tree, in (0, 1). */
    float drift_confidence;   /* ADWIN's delta for replacing a tree, in (0, 1). */
    uint16_t n_trees;         /* 0 chooses from the budget. */
    uint16_t window;          /* Latest rows that are kept; 0 chooses from the budget. */
    float step_size;          /* Of a gradient step; 0 chooses from the number of trees. */
    /* Shrubs */
    uint16_t extra_steps; /* Further gradient steps for each row. */
    uint16_t loss;        /* A rillet_loss. */
    /* Braid */
    uint32_t max_work; /* Most steps that the experts take for a row; 0 for no limit. */
    /* The strict tree, the compressed forest and the green tree */
    uint16_t variant;      /* 1 or 2. */
    uint16_t n_components; /* That a tree's projection of the row has; above 0. */
    float idle_activity;   /* A leaf below this share of the mean traffic stops observing; to 1. */
    float busy_activity;   /* A leaf above this multiple of it splits eagerly; from 1. */
    /* The anomaly detector */
    float false_alarm_rate; /* From 0.00001 to 0.25; 0 for 0.01. */
    /* The regressor */
    float coverage; /* The share of targets that intervals hold, from 0.5 to 0.999; 0 for 0.9. */
} rillet_options;

/* An earlier configuration whose checkpoints a later one takes over. The later has the same
 * learner, options and features, and may list more classes and categories after the earlier's. */
typedef struct {
    uint32_t model_fingerprint, names_fingerprint;
    /* A device that has met more classes uses labels that the later gives another meaning. */
    uint16_t most_classes;
} rillet_predecessor;

typedef struct {
    const rillet_learner *learner;
    uint32_t budget; /* Bytes, or RILLET_UNBOUNDED. */
    rillet_on_full on_full;
    uint32_t seed;
    uint16_t features;
    uint16_t classes;    /* Known in advance. */
    bool closed_classes; /* Whether no more may come later. */
    /* For each feature: 0 if numeric, else its number of known categories, or 1
     * if none is known. NULL if all are numeric. Read only during the call. */
    const uint16_t *categories;
    /* Any numbers that change when the meaning of the model's inputs and labels does. An
     * image keeps the first, which stands for the schema. A checkpoint also keeps the
     * second, which stands for the names that were learned before the export too. */
    uint32_t schema_fingerprint, names_fingerprint;
    rillet_options options;
    /* Any number that changes with the model that the firmware starts from. A checkpoint keeps
     * it, and is loaded only where it is the same, or is that of a predecessor. */
    uint32_t model_fingerprint;
    const rillet_predecessor *predecessors;
    size_t predecessor_count;
} rillet_config;

/* Where a model is. It holds no state of its own, so it can be rebuilt at will. */
typedef struct rillet_model {
    const rillet_learner *learner;
    void *buffer; /* Aligned to 4 bytes. */
    uint32_t capacity;
    /* NULL if the buffer covers the budget. Otherwise it must raise `capacity` to
     * at least `bytes`, keeping the contents but maybe not the address, or fail. */
    bool (*enlarge)(struct rillet_model *model, uint32_t bytes);
} rillet_model;

typedef struct {
    uint16_t label;
    /* NULL, or room for one value for each class that the model had before the call. */
    float *probabilities;
    size_t capacity; /* How many values that is. */
    /* From the anomaly detector alone, which has no probabilities. The score is from 0 to 1, and
     * an alarm above 1 less the false-alarm rate. */
    float score;
    float *shares; /* NULL, or `capacity` values: room for each feature's share of the score. */
    /* From the regressor alone: the value, and an interval that is infinite for the first rows. */
    float value, low, high;
    float rests[3]; /* What each lost in rounding to a float. Add it as a double for more digits. */
} rillet_prediction;

/* Two slots of flash or the like, numbered 0 and 1. A callback returns false if it fails.
 * A read is tried three times. If it still fails, as where ECC refuses a torn or erased word,
 * the slot counts as damaged. */
typedef struct {
    bool (*read)(void *context, unsigned slot, uint32_t offset, void *to, uint32_t bytes);
    /* Of whole write units, from RAM that is aligned to 4. Between erasures, none comes twice. */
    bool (*write)(void *context, unsigned slot, uint32_t offset, const void *from, uint32_t bytes);
    bool (*erase)(void *context, unsigned slot); /* NULL if the medium needs none. */
    void *context;
    /* At least RILLET_SLOT_BYTES(budget). On flash give all of the slot's erase sectors, since
     * this also sets the write unit. */
    uint32_t slot_bytes;
} rillet_storage;

typedef struct {
    uint32_t budget_bytes, used_bytes, initial_bytes, peak_bytes;
    uint64_t rows_learned;
    uint64_t exhausted_at_row; /* Counted from 1; 0 if the model has never run full. */
    uint32_t window;           /* In use; 0 for a learner without that option. */
    uint16_t classes, trees;
    bool frozen;
} rillet_usage;

typedef struct {
    uint64_t row;
    rillet_event_kind kind;
    uint32_t bytes_wanted, bytes_freed;
} rillet_event;

/* The smallest budget that rillet_init accepts, or 0 if the configuration is invalid. */
RILLET_API uint64_t rillet_minimum_bytes(const rillet_config *config);

/* Start an untrained model. The caller has set `buffer`, `capacity` and `enlarge`. */
RILLET_API rillet_status rillet_init(rillet_model *model, const rillet_config *config);

/* Check an image that starts at `image`, aligned to 4 bytes, and ends within `bytes`. The
 * budget, classes and random state are the image's; the rest of `config` must match it.
 *
 * Every offset, count and link is checked, so an image that passes is safe to use. Only a
 * checksum, such as a checkpoint's, can tell whether a value in it has changed. With
 * `scratch` of one byte for every 64 of the image, the check takes linear time. With less,
 * or NULL, it takes several passes. */
RILLET_API rillet_status rillet_validate(const rillet_config *config, const void *image,
                                         uint32_t bytes, uint8_t *scratch, size_t scratch_bytes);

/* Validate the image in the first `bytes` of the buffer, and take it over as it lies.
 * The caller has set the same fields as for rillet_init. If the image is refused, the model
 * no longer counts as started. */
RILLET_API rillet_status rillet_adopt(rillet_model *model, const rillet_config *config,
                                      uint32_t bytes, uint8_t *scratch, size_t scratch_bytes);

/* A row is one value for each feature: NaN if missing, and a code if nominal. For Braid, any
 * number of terms may follow, from rillet_word_terms and rillet_number_terms. `features` counts
 * all.
 *
 * Predict one from an image that has been validated, or from a model's buffer. The image
 * is only read, so it may be in flash, or be in use by other tasks that do not change it.
 * `scratch` is aligned to 4 bytes and has RILLET_SCRATCH_BYTES. */
RILLET_API rillet_status rillet_predict_image(const rillet_learner *learner, const void *image,
                                              const float *values, size_t features,
                                              rillet_prediction *prediction, void *scratch,
                                              size_t scratch_bytes);

/* The same with scratch inside the model's buffer, which is left as it was found. */
RILLET_API rillet_status rillet_predict(rillet_model *model, const float *values, size_t features,
                                        rillet_prediction *prediction);

/* Learn a row. Labels count from 0, and a new class takes the next one unless the classes
 * are closed. Weight 0 changes nothing; a negative or non-finite one is an error. Unless NULL,
 * `prediction` receives what rillet_predict would have given, at no extra cost.
 *
 * If a buffer that can be enlarged meets its limit, the row may be learned in part. */
RILLET_API rillet_status rillet_learn(rillet_model *model, const float *values, size_t features,
                                      uint16_t label, float weight, rillet_prediction *prediction);

/* The same for a label that comes after later rows have been predicted, with the `answer` that its
 * row was given and that answer's probability. From these Braid learns how much less sure to be. */
RILLET_API rillet_status rillet_learn_answered(rillet_model *model, const float *values,
                                               size_t features, uint16_t label, float weight,
                                               uint16_t answer, float probability);

/* As rillet_learn for the regressor, whose target is a number. One that is NaN or beyond 2^110 is
 * missing, and its row is only predicted. */
RILLET_API rillet_status rillet_learn_value(rillet_model *model, const float *values,
                                            size_t features, float target, float weight,
                                            rillet_prediction *prediction);

/* The same for a target that comes after later rows have been predicted. `low` and `high` are the
 * interval that its row was given, from which the model learns how much wider late ones must be. */
RILLET_API rillet_status rillet_learn_late(rillet_model *model, const float *values,
                                           size_t features, float target, float weight, float low,
                                           float high);

/* For Braid alone: how unlike all that it was taught a row is, from 0 to 1. Above 0.5, the row is
 * beyond the edge of every class. The other arguments are as for rillet_predict_image and
 * rillet_predict. Only a program that calls these links their code. */
RILLET_API rillet_status rillet_novelty_image(const void *image, const float *values,
                                              size_t features, float *novelty, void *scratch,
                                              size_t scratch_bytes);
RILLET_API rillet_status rillet_novelty(rillet_model *model, const float *values, size_t features,
                                        float *novelty);

/* For values that need more digits than a float has, such as timestamps. Equal values give equal
 * models, whichever type holds them. Only a program that calls these links double arithmetic. */
RILLET_API rillet_status rillet_predict_image_doubles(const rillet_learner *learner,
                                                      const void *image, const double *values,
                                                      size_t features,
                                                      rillet_prediction *prediction, void *scratch,
                                                      size_t scratch_bytes);
RILLET_API rillet_status rillet_predict_doubles(rillet_model *model, const double *values,
                                                size_t features, rillet_prediction *prediction);
RILLET_API rillet_status rillet_learn_doubles(rillet_model *model, const double *values,
                                              size_t features, uint16_t label, float weight,
                                              rillet_prediction *prediction);
RILLET_API rillet_status rillet_learn_answered_doubles(rillet_model *model, const double *values,
                                                       size_t features, uint16_t label,
                                                       float weight, uint16_t answer,
                                                       float probability);
RILLET_API rillet_status rillet_learn_value_doubles(rillet_model *model, const double *values,
                                                    size_t features, double target, float weight,
                                                    rillet_prediction *prediction);
RILLET_API rillet_status rillet_learn_late_doubles(rillet_model *model, const double *values,
                                                   size_t features, double target, float weight,
                                                   double low, double high);
RILLET_API rillet_status rillet_novelty_doubles(rillet_model *model, const double *values,
                                                size_t features, float *novelty);

/* The smallest budget that rillet_set_budget accepts now. This and the other functions that
 * return a count give 0 for a model that has not been started. */
RILLET_API uint32_t rillet_least_budget(const rillet_model *model);

/* Change the budget, shedding state until the model fits. A refusal changes nothing. But if
 * `enlarge` fails, a raised budget stands, without all the trees that it would have added. */
RILLET_API rillet_status rillet_set_budget(rillet_model *model, uint32_t budget);

/* The length of the image: the start of the buffer, which is all that a model needs. */
RILLET_API uint32_t rillet_used_bytes(const rillet_model *model);

RILLET_API rillet_status rillet_get_usage(const rillet_model *model, rillet_usage *usage);

/* How many budget events there have been, modulo 2^32. */
RILLET_API uint32_t rillet_event_count(const rillet_model *model);

/* Read one of the last few events; `age` 0 is the latest. False if there is none that old. */
RILLET_API bool rillet_get_event(const rillet_model *model, uint32_t age, rillet_event *event);

/* Write the image to the slot that rillet_load_checkpoint would not take, and read it back.
 * The model is only read, and is refused unless it passes rillet_validate. Whenever this is cut
 * short or fails, the other slot stays whole. */
RILLET_API rillet_status rillet_save_checkpoint(const rillet_model *model,
                                                const rillet_config *config,
                                                const rillet_storage *storage);

/* Adopt the newest whole checkpoint that fits the configuration, or tell why the newest does not.
 * The caller has set the same fields as for rillet_init. A budget that is larger than the buffer
 * is lowered to it, if the image fits. A predecessor's checkpoint gains the configuration's
 * budget, classes and categories.
 *
 * The buffer is written only once the checksum, fingerprints, options and features have passed.
 * If the storage or the image fails after that, the model must be started again. */
RILLET_API rillet_status rillet_load_checkpoint(rillet_model *model, const rillet_config *config,
                                                const rillet_storage *storage);

/* Start the model afresh, teach it a fixed series of made-up rows, and give a checksum of its
 * predictions and image. Every sound build of one release gives the same; fast math does not.
 * `values` is scratch for one row. */
RILLET_API rillet_status rillet_known_answer(rillet_model *model, const rillet_config *config,
                                             float *values, uint32_t *answer);

/* The front end turns raw samples into a row of features for each window. */
typedef struct {
    uint16_t channels;
    uint16_t window; /* In samples. */
    uint16_t hop;    /* Samples from one window to the next: from 1 to `window`. */
    /* Keep samples in about half the bytes. That is exact for a sensor of up to 16 bits. Other
     * values are rounded, by at most 1/65,536 of the range of the 64 or fewer around them. */
    bool compact;
} rillet_signal_config;

/* Where a front end is, and the window that it has just completed. */
typedef struct {
    /* After RILLET_WINDOW_READY, and until the next window: the row to predict or learn, and the
     * label that all its samples share, or RILLET_NO_LABEL. */
    const float *features;
    uint16_t label;
    /* The rest is the core's own. */
    uint16_t channels, window, hop, block;
    void *buffer;
    float *recent, *scratch;
} rillet_signal;

/* The length of a window's row, and the size of the buffer; 0 if the configuration is invalid.
 *
 * Each channel gives 13 features: the logarithm of its standard deviation, its minimum, maximum,
 * skew and log kurtosis, and the log share of its energy in each of 8 bands. With 2 to 4 channels,
 * the correlations of channels 0 and 1, 0 and 2, 1 and 2, 0 and 3 and so on follow. */
RILLET_API uint16_t rillet_signal_features(const rillet_signal_config *config);
RILLET_API uint32_t rillet_signal_bytes(const rillet_signal_config *config);

/* Start a recording in a buffer that is aligned to 4 bytes. Call it again after a pause in the
 * samples, so that no window spans the pause. */
RILLET_API rillet_status rillet_signal_start(rillet_signal *signal,
                                             const rillet_signal_config *config, void *buffer,
                                             size_t bytes);

/* Add a sample, which is one value for each channel, with its label or RILLET_NO_LABEL. The call
 * that completes a window also computes its features, so it is far longer than the others.
 *
 * NaN is missing, and so is a value of 2^80 or more. The channel then holds its last value. One
 * that has no value in the whole window gives missing features. */
RILLET_API rillet_status rillet_signal_push(rillet_signal *signal, const float *sample,
                                            size_t channels, uint16_t label);

/* Push a fixed series of made-up samples to a front end that has just been started, and give a
 * checksum of their features, as rillet_known_answer does. `sample` is scratch for one. */
RILLET_API uint32_t rillet_signal_known_answer(rillet_signal *signal, float *sample);

/* The CRC-32 of zlib and Ethernet. Start with a `crc` of 0, and pass the result on to go on. */
RILLET_API uint32_t rillet_crc32(uint32_t crc, const void *bytes, size_t length);

/* The bucket of a category that has no name: 32-bit FNV-1a, modulo the buckets. */
RILLET_API uint16_t rillet_category_bucket(const char *utf8, size_t length);

/* From 0 to below 1. Added to a bucket's code, it lets Braid tell the bucket's categories apart.
 * The other learners take whole codes only. */
RILLET_API float rillet_category_fraction(const char *utf8, size_t length);

/* A longer category has no name, and goes to a bucket. */
#define RILLET_MAX_NAME_BYTES 1024u

/* A name may hold NUL, so it has a length. Those of an exported model end in a further NUL. */
typedef struct {
    const char *utf8;
    size_t length;
} rillet_name;

/* What the host knew of a nominal or hashed feature. */
typedef struct {
    const rillet_name *names; /* Their canonical text, in the order of their codes. */
    uint16_t count;
    bool hashed;
    bool fine; /* Whether a bucket gets its rillet_category_fraction, as for Braid. */
} rillet_categories;

/* The value that stands for a category in a row, or NaN for blank text or a null argument.
 *
 * As on the host, blanks around the text do not count, true and false are 1 and 0, and
 * "+01.50" is "1.5". Unlike there, Unicode is not normalised and numbers are not rounded, nor
 * moved to or from exponent form. A new name gets the next free code or, if there is none, a
 * bucket. Nothing remembers it, so all new names share that code. */
RILLET_API float rillet_category(const rillet_categories *categories, const char *utf8,
                                 size_t length);

/* Write the canonical text that rillet_category matches, and give its length: 0 for blank text
 * or a null argument. `to` has room for `length` + 1 bytes. */
RILLET_API size_t rillet_canonical_text(const char *utf8, size_t length, char *to);

/* Write the terms for the words of a text, as many as there is room for, and give their number.
 * There are never more than its bytes and one. `key` is the name of its feature, whose own value
 * is that number, or NaN for 0. Or it is the name of a key that is no feature.
 *
 * A word is a run of letters and digits, in which case does not count, or else one symbol. */
RILLET_API size_t rillet_word_terms(const rillet_name *key, const char *utf8, size_t length,
                                    float *terms, size_t room);

/* The same for a category, but only if it has this many bytes. It is for a model whose features
 * were guessed from their first values, and so may be text after all. */
#define RILLET_SENTENCE_BYTES 32u
RILLET_API size_t rillet_category_terms(const rillet_name *key, const char *utf8, size_t length,
                                        float *terms, size_t room);

/* The same for a number whose key is no feature. It has at most this many, and 0 has none. */
#define RILLET_MAX_NUMBER_TERMS 5u
RILLET_API size_t rillet_number_terms(const rillet_name *key, float value, float *terms,
                                      size_t room);

/* From seconds since 1970: the hour in UTC, and the weekday from 0 for Monday. NaN gives NaN. */
RILLET_API void rillet_date_parts(double seconds, double *hour, double *weekday);

#ifdef __cplusplus
}
#endif

#endif
