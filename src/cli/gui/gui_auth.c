#include "cli/gui/gui_auth.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

bool gui_auth_init(GuiAuth *auth, GError **error) {
    unsigned char random_bytes[GUI_AUTH_TOKEN_LENGTH / 2];
    if (getrandom(random_bytes, sizeof random_bytes, 0) != sizeof random_bytes)
        return FAIL(error, "cannot generate the access token: getrandom: %s", g_strerror(errno));
    for (size_t i = 0; i < sizeof random_bytes; i++)
        snprintf(&auth->token[2 * i], 3, "%02x", random_bytes[i]);
    return true;
}

/* Compares in constant time, so that timing does not reveal a matching prefix. */
static bool is_valid_token(const GuiAuth *auth, const char *text) {
    if (!text || strlen(text) != GUI_AUTH_TOKEN_LENGTH)
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < GUI_AUTH_TOKEN_LENGTH; i++)
        difference |= (unsigned char)(text[i] ^ auth->token[i]);
    return difference == 0;
}

/* Any other `host` indicates DNS rebinding. Every port is accepted, because the local end of an SSH
 * tunnel can use a different port. */
static bool is_loopback_host(const char *host) {
    return host &&
           g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]{1,5})?$", host,
                                G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

const char *gui_auth_get_rejection_reason(const GuiAuth *auth, const char *token, const char *host,
                                          const char *origin) {
    if (!is_loopback_host(host))
        return "the Host header must be 127.0.0.1 or localhost; for remote access, use an SSH "
               "tunnel";
    g_autofree char *expected_origin = g_strconcat("http://", host, nullptr);
    if (origin && g_ascii_strcasecmp(origin, expected_origin) != 0)
        return "the Origin header does not match Host; cross-origin requests are refused";
    if (!is_valid_token(auth, token))
        return "the token is missing or invalid; open the full URL that `perfdbg gui` printed";
    return nullptr;
}
