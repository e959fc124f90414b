#include "agent/embed.h"

/* An array cannot be empty, so `agent_file` has an extra byte that agent_file_size does not
 * count. */
const unsigned char agent_file[] = {
#ifdef AGENT_FILE
#embed AGENT_FILE suffix(, )
#endif
    0};

const size_t agent_file_size = sizeof agent_file - 1;
