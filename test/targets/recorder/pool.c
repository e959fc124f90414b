/* A pool allocator inside one block from malloc. Of its 10 blocks, 6 are freed, 1 stays reachable,
 * and 3 are leaked, one of which has the only pointer to a block from malloc. */
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

typedef struct {
    char *storage;
    size_t used_bytes;
} Pool;

static Pool pool;
static void *volatile reachable_block;

NOINLINE void *pool_get(Pool *source_pool, size_t size) {
    source_pool->used_bytes += size;
    return source_pool->storage + source_pool->used_bytes - size;
}

NOINLINE void pool_put(Pool *owner_pool, void *block) {
    memset(block, 0, owner_pool->used_bytes ? 8 : 16);
}

NOINLINE void use_pool(void) {
    reachable_block = pool_get(&pool, 64);
    for (int i = 0; i < 6; i++)
        pool_put(&pool, pool_get(&pool, 32));
    for (int i = 0; i < 3; i++)
        *(void *volatile *)pool_get(&pool, 48) = i ? NULL : malloc(77);
}

int main(void) {
    pool.storage = calloc(1, 4096);
    use_pool();
    return 0;
}
