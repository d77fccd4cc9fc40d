/* Taking over the image of a configuration that listed fewer classes or categories. */
#ifndef RL_EXTEND_H
#define RL_EXTEND_H

#include "model.h"

/* The configuration as it was when this header was stored. */
void rl_config_as_stored(rillet_config *stored, const rillet_config *config,
                         const rl_header *header);

/* Whether rl_adopt_extending could give this header's image the configuration's classes. */
rillet_status rl_check_extension(const rillet_model *model, const rillet_config *config,
                                 const rl_header *header);

/* As rillet_adopt, but whatever the image's schema fingerprint and classes. The model then gets
 * the configuration's, with its categories and its budget, as far as the buffer goes. */
rillet_status rl_adopt_extending(rillet_model *model, const rillet_config *config, uint32_t bytes,
                                 uint8_t *scratch, size_t scratch_bytes);

#endif
