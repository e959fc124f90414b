/* Allocations whose types the debug information determines, and some where it does not ("?"). */
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define EXPECT_TYPE(type) setenv("EXPECTED_TYPE", type, 1)

struct node {
    struct node *next;
    double *weights;
    union {
        int *numbers;
        char *text;
    } payload;
};

typedef struct {
    int x, y;
} Point;

struct packet {
    long length;
    char bytes[];
};

Point *origin;
void *volatile sink;

NOINLINE void store_block_in_sink(void *block) {
    sink = block;
}

NOINLINE void *allocate_checked_block(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

NOINLINE void *allocate_pool_block(void) {
    void *chunk = malloc(4096);
    sink = chunk;
    return chunk;
}

NOINLINE struct node *create_node(void) {
    return memset(allocate_checked_block(sizeof(struct node)), 1, sizeof(struct node));
}

NOINLINE void allocate_node_members(struct node *node, int element_count) {
    EXPECT_TYPE("double");
    node->weights = malloc(element_count * sizeof(double));
    EXPECT_TYPE("?");
    node->payload.text = malloc(element_count);
    store_block_in_sink(node);
}

int main(int argc, char **argv) {
    EXPECT_TYPE("node");
    struct node *local_node = malloc(sizeof *local_node);
    store_block_in_sink(local_node);
    EXPECT_TYPE("Point");
    origin = calloc(3, sizeof *origin);
    EXPECT_TYPE("char*");
    char **words = allocate_checked_block(argc * sizeof *words);
    store_block_in_sink(words);
    EXPECT_TYPE("packet");
    struct packet *packet = malloc(sizeof *packet + 13);
    store_block_in_sink(packet);
    EXPECT_TYPE("node");
    store_block_in_sink(create_node());
    allocate_node_members(local_node, argc);
    EXPECT_TYPE("?");
    store_block_in_sink(malloc(sizeof(struct node)));
    EXPECT_TYPE("?");
    Point *pooled_point = allocate_pool_block();
    store_block_in_sink(pooled_point);
    store_block_in_sink(words);
    store_block_in_sink(packet);
    store_block_in_sink(pooled_point);
    return !argv;
}
