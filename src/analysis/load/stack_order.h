/* Renumbers a profile's stacks and traces in depth-first order. A traversal then reads every array
 * sequentially, which is several times faster than random access at a million stacks. */
#pragma once

#include "analysis/model/profile.h"

/* Renumbers the stacks and traces of `profile`, and updates the trace ids in all sites and events.
 */
void stack_order_restore(Profile *profile);
