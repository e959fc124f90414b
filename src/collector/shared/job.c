#include "collector/shared/job.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

struct Job {
    void (*function)(void *data);
    void *data;
    int wakeup_fd;
    atomic_bool is_done;
    GThread *thread;
};

static void *execute_job(void *data) {
    Job *job = data;
    job->function(job->data);
    job->is_done = true;
    eventfd_write(job->wakeup_fd, 1);
    return nullptr;
}

Job *job_start(void (*function)(void *data), void *data, int wakeup_fd) {
    Job *job = g_memdup2(&(Job){function, data, wakeup_fd}, sizeof *job);
    job->thread = g_thread_try_new("job", execute_job, job, nullptr);
    if (!job->thread)
        execute_job(job);
    return job;
}

bool job_is_done(const Job *job) {
    return job->is_done;
}

void job_finish(Job *job) {
    if (job->thread)
        g_thread_join(job->thread);
    g_free(job);
}
