/* `mapfile`: writes a function order in a linker's input format. */
#pragma once

#include "report/core/commands.h"

#define MAPFILE_LINKERS "ld|gold|lld"

/* The `mapfile OBJECT FILE [LINKER]` command. */
ReportFunction mapfile_execute_command;
