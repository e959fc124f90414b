/* Writes the HTML document around the script and style sheet that the build bundles from web/. */
#include "report/web/web.h"

static const unsigned char bundled_script[] = {
#embed "page.js"
    , '\0'};

static const unsigned char bundled_style[] = {
#embed "page.css"
    , '\0'};

/* Returns the base64 SHA-256 of the script. The Content-Security-Policy allows only that script, so
 * markup in a name from the target cannot execute. */
static char *hash_script(void) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, bundled_script, sizeof bundled_script - 1);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

void web_write_document(FILE *stream, const char *responses) {
    g_autofree char *hash = hash_script();
    fprintf(stream,
            "<!DOCTYPE html>\n"
            "<html lang=\"en\">\n"
            "<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data:; connect-src %s; "
            "base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>perfdbg</title>\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<style>%s</style>\n"
            "<noscript>This profile needs JavaScript.</noscript>\n"
            "<div id=\"root\"></div>\n",
            hash, responses ? "'none'" : "'self'", bundled_style);
    if (responses)
        fprintf(stream, "<script id=\"responses\" type=\"application/json\">%s</script>\n",
                responses);
    fprintf(stream, "<script>%s</script>\n</html>\n", bundled_script);
}
