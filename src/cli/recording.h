/* Creates and opens an experiment at the path that the options specify. */
#pragma once

#include "cli/options/options.h"
#include "collector/client/client.h"

/* Returns the path of the new experiment, to be freed with g_free(). On failure, returns null,
 * leaves no new directory, and preserves any existing experiment. */
char *recording_open_experiment(Client *client, const CollectOptions *options, GError **error);
