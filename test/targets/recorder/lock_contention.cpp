// Two threads hold one mutex for 30 ms and 3 ms at a time, and a third waits once on each other
// synchronization primitive. Prints the measured wait time for the mutex, in seconds.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>

#define NOINLINE __attribute__((noinline))

std::mutex contended_lock, condition_lock;
std::shared_mutex index_lock;
std::condition_variable condition;
sem_t semaphore;
pthread_barrier_t barrier;
static std::atomic<long> waited_ns;

static void acquire_contended_lock() {
    auto start_time = std::chrono::steady_clock::now();
    contended_lock.lock();
    waited_ns += (std::chrono::steady_clock::now() - start_time).count();
}

NOINLINE static void hold_lock_repeatedly(int hold_us) {
    for (int i = 0; i < 20; i++) {
        acquire_contended_lock();
        usleep(hold_us);
        contended_lock.unlock();
        usleep(2000);
    }
}

NOINLINE static void hold_lock_30_ms() {
    hold_lock_repeatedly(30000);
    asm("");
}

NOINLINE static void hold_lock_3_ms() {
    hold_lock_repeatedly(3000);
    asm("");
}

static void wait_on_other_primitives(std::atomic<int> *step) {
    ++*step;
    index_lock.lock_shared();
    ++*step;
    sem_wait(&semaphore);
    std::unique_lock<std::mutex> guard(condition_lock);
    condition.wait_for(guard, std::chrono::milliseconds(20));
    ++*step;
    pthread_barrier_wait(&barrier);
    usleep(100000);
}

static void sleep_after_step(const std::atomic<int> &step, int expected_step) {
    while (step < expected_step)
        usleep(1000);
    usleep(100000);
}

int main() {
    std::thread long_hold_thread(hold_lock_30_ms), short_hold_thread(hold_lock_3_ms);
    long_hold_thread.join();
    short_hold_thread.join();

    std::atomic<int> step{0};
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, nullptr, 2);
    index_lock.lock();
    std::thread waiter_thread(wait_on_other_primitives, &step);
    sleep_after_step(step, 1);
    index_lock.unlock();
    sleep_after_step(step, 2);
    sem_post(&semaphore);
    sleep_after_step(step, 3);
    pthread_barrier_wait(&barrier);
    waiter_thread.join();
    std::printf("%f\n", static_cast<double>(waited_ns) / 1e9);
}
