/* Loops over GLib arrays. */
#pragma once

#include <glib.h>

/* Declares `item`, and points it at each element of the GArray `array`. The loop body must not
 * resize `array`. */
#define FOR_EACH(Type, item, array)                  \
    for (Type *item = (Type *)(void *)(array)->data; \
         item && item < (Type *)(void *)(array)->data + (array)->len; item++)

/* Declares `item`, and sets it to each pointer in the GPtrArray `array`. The loop body may append
 * to `array`. */
#define FOR_EACH_POINTER(Type, item, array)                                                   \
    for (guint item##_index = 0, item##_once = 1; item##_once && item##_index < (array)->len; \
         item##_index++)                                                                      \
        for (Type *item = (item##_once = 0, (array)->pdata[item##_index]); !item##_once;      \
             item##_once = 1)
