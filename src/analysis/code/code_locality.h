/* Measures how many pages the hot functions of a program occupy. */
#pragma once

#include "analysis/model/view.h"

typedef struct {
    uint32_t object_id;
    uint32_t hottest_line_id;
    Amount function_count;    /* the fewest that account for 90% of the object's CPU time */
    Amount time_ns;           /* their CPU time */
    Amount page_count;        /* the distinct pages on which they start */
    Amount packed_page_count; /* the pages that they would occupy if contiguous */
} CodeLocality;

/* Measures the executable with the most CPU time. The result is all zeros if none has any. */
CodeLocality code_locality_measure(View *view);
