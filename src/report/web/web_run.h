/* The thread ranking that the web UI's timeline and the HTML file's grid share. */
#pragma once

#include "analysis/model/view.h"

/* Returns the uint32_t ids of the selected threads, in descending order of CPU time and then of
 * allocated bytes. The caller frees the array. */
GArray *web_run_rank_threads(View *view);
