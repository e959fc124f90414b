/* The allocator and mapping functions that heap tracing hooks. */
#pragma once

#include "collector/hooks/hook_table.h"

HookRows heap_hooks_get_rows(void);
