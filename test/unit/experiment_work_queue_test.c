/* Tests the item order, capacity and signal mask of WorkQueue, which Writer and Archive use. */
#include "support/unit.h"

#include <semaphore.h>
#include <signal.h>

#include "experiment/work_queue.h"

typedef struct {
    sem_t permits; /* the handler consumes one for each item */
    GString *handled_items;
    bool has_unblocked_signal;
} HandlerState;

static void handle_item(void *item, void *data) {
    HandlerState *state = data;
    sem_wait(&state->permits);
    g_string_append(state->handled_items, item);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    const int signals[] = {SIGINT, SIGTERM, SIGCHLD, SIGXFSZ, SIGPIPE, SIGRTMAX};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        state->has_unblocked_signal |= !sigismember(&mask, signals[i]);
}

static void test_handler_runs_in_order_with_signals_blocked(void **) {
    g_autoptr(GString) handled_items = g_string_new(nullptr);
    HandlerState state = {.handled_items = handled_items};
    sem_init(&state.permits, 0, 3);
    WorkQueue *queue = work_queue_new("test", 1, handle_item, &state);
    work_queue_push_item(queue, (char *)"a", 1);
    work_queue_push_item(queue, (char *)"b", 5);
    work_queue_drain(queue);
    assert_string_equal(handled_items->str, "ab");
    work_queue_push_item(queue, (char *)"c", 1);
    work_queue_free(queue);
    assert_string_equal(handled_items->str, "abc");
    assert_false(state.has_unblocked_signal);

    sigset_t caller_mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &caller_mask);
    assert_false(sigismember(&caller_mask, SIGTERM));
}

static void *push_third_item(void *queue) {
    work_queue_push_item(queue, (char *)"c", 1);
    return nullptr;
}

static void test_push_blocks_while_queue_is_full(void **) {
    g_autoptr(GString) handled_items = g_string_new(nullptr);
    HandlerState state = {.handled_items = handled_items};
    sem_init(&state.permits, 0, 0);
    WorkQueue *queue = work_queue_new("test", 10, handle_item, &state);
    work_queue_push_item(queue, (char *)"a", 9);
    assert_false(work_queue_is_full(queue));
    work_queue_push_item(queue, (char *)"b", 9);
    assert_true(work_queue_is_full(queue));

    GThread *producer_thread = g_thread_new("producer", push_third_item, queue);
    g_usleep(50'000);
    assert_int_equal(work_queue_get_pending_cost(queue), 18);
    sem_post(&state.permits);
    g_thread_join(producer_thread);
    assert_int_equal(work_queue_get_pending_cost(queue), 10);

    sem_post(&state.permits);
    sem_post(&state.permits);
    work_queue_free(queue);
    assert_string_equal(handled_items->str, "abc");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_handler_runs_in_order_with_signals_blocked),
        cmocka_unit_test(test_push_blocks_while_queue_is_full),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
