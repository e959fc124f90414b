/* The readline front end. It accepts input while the target runs. */
#pragma once

#include "cli/shell/console.h"

/* Reads and executes commands until `quit`, end of input, or a termination signal. */
void prompt_run_loop(Session *session, Console *console);
