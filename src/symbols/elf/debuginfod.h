/* Downloads debug files from the servers in DEBUGINFOD_URLS, but only if PERFDBG_DEBUGINFOD is 1.
 * Distributions set DEBUGINFOD_URLS by default, and a report must not use the network unless the
 * user enables it. */
#pragma once

/* Returns the path of the downloaded file, or null. Blocks during the download. The caller frees
 * the result with g_free(). */
char *debuginfod_fetch_file(const char *build_id);
