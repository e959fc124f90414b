/* Access control for `gui`, which can start programs. Any local user can connect to its port, and
 * any web site can make a browser send it requests. The token rejects other local users; the token
 * and the Host and Origin checks reject cross-site requests. */
#pragma once

#include "cli/message.h"

constexpr int GUI_AUTH_TOKEN_LENGTH = 32;

typedef struct {
    char token[GUI_AUTH_TOKEN_LENGTH + 1];
} GuiAuth;

/* Generates a random token. Fails if getrandom() does. */
bool gui_auth_init(GuiAuth *auth, GError **error);

/* Returns a static string with the reason to reject a request, or null if it is authorized.
 * `token`, `host` and `origin` are null if the request lacks them. */
const char *gui_auth_get_rejection_reason(const GuiAuth *auth, const char *token, const char *host,
                                          const char *origin);
