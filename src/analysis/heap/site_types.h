/* Infers the type of the blocks that each site allocates. */
#pragma once

#include "analysis/model/profile.h"

struct SiteTypes {
    GPtrArray *type_names; /* of the distinct types; entry 0 is null */
    uint32_t *type_ids; /* indices in `type_names`, indexed by site id; 0 if the type is unknown */
};

/* A vtable pointer in a site's blocks takes precedence over the type inferred from its call site.
 * `profile` owns and caches the result. */
const SiteTypes *site_types_infer(Profile *profile);

void site_types_free(SiteTypes *types);
