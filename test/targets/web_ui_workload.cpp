// Produces data for every view of the web UI: two threads that compute, allocate, leak and contend
// for one mutex, in amounts that change over time. The argument is the number of extra nodes that
// Cache::add_nodes() allocates in each round.
#include <cstdlib>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { ROUND_COUNT = 60 };

struct Node {
    char bytes[48];
};

static std::mutex tree_lock;
static Node *volatile last_node;

static NOINLINE void consume_cpu_time(long iteration_count) {
    for (volatile long i = 0; i < iteration_count; i = i + 1)
        continue;
}

struct Parser {
    // Recursive, to detect inclusive metrics that count a function twice.
    static NOINLINE void parse_node(int depth) {
        consume_cpu_time(200000);
        if (depth)
            parse_node(depth - 1);
        last_node = new Node;
        delete last_node;
    }
};

struct Cache {
    static NOINLINE void add_nodes(int node_count) {
        for (int i = 0; i < node_count; i++)
            last_node = new Node;
        last_node = nullptr;
        usleep(5000);
    }
};

static void *run_parser(void *) {
    pthread_setname_np(pthread_self(), "parser");
    for (int round = 0; round < ROUND_COUNT; round++) {
        usleep(1000);
        std::lock_guard<std::mutex> guard(tree_lock);
        Parser::parse_node(round / 4);
    }
    return nullptr;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, nullptr, run_parser, nullptr);
    for (int round = 0; round < ROUND_COUNT; round++) {
        usleep(1000);
        std::lock_guard<std::mutex> guard(tree_lock);
        Cache::add_nodes(round + (argc > 1 ? atoi(argv[1]) : 0));
    }
    return pthread_join(thread, nullptr);
}
