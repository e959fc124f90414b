/* The synchronization functions that wait tracing hooks. */
#pragma once

#include "collector/hooks/hook_table.h"

HookRows lock_hooks_get_rows(void);
