#include "collector/locks/lock_hooks.h"

#include "experiment/record.h"

#define LOCK_HOOK(name, kind, try_name) {name, GROUP_LIBC_TRACED, {{HOOK_WAIT, kind}}, try_name}
#define WAIT_HOOK(name, kind)                                                                  \
    {                                                                                          \
        name, GROUP_LIBC_TRACED, {                                                             \
            {                                                                                  \
                HOOK_WAIT, kind, .may_unwind = true, .unlocks_mutex = (kind) == LOCK_CONDITION \
            }                                                                                  \
        }                                                                                      \
    }
#define RELEASE_HOOK(name)         \
    {                              \
        name, GROUP_LIBC_TRACED, { \
            {                      \
                HOOK_RELEASE       \
            }                      \
        }                          \
    }

static const HookRow lock_hook_rows[] = {
    LOCK_HOOK("pthread_mutex_lock", LOCK_MUTEX, "pthread_mutex_trylock"),
    LOCK_HOOK("pthread_mutex_timedlock", LOCK_MUTEX, nullptr),
    LOCK_HOOK("pthread_mutex_clocklock", LOCK_MUTEX, nullptr),
    LOCK_HOOK("pthread_rwlock_rdlock", LOCK_RWLOCK, "pthread_rwlock_tryrdlock"),
    LOCK_HOOK("pthread_rwlock_wrlock", LOCK_RWLOCK, "pthread_rwlock_trywrlock"),
    LOCK_HOOK("pthread_rwlock_timedrdlock", LOCK_RWLOCK, nullptr),
    LOCK_HOOK("pthread_rwlock_timedwrlock", LOCK_RWLOCK, nullptr),
    LOCK_HOOK("pthread_rwlock_clockrdlock", LOCK_RWLOCK, nullptr),
    LOCK_HOOK("pthread_rwlock_clockwrlock", LOCK_RWLOCK, nullptr),
    WAIT_HOOK("pthread_cond_wait", LOCK_CONDITION),
    WAIT_HOOK("pthread_cond_timedwait", LOCK_CONDITION),
    WAIT_HOOK("pthread_cond_clockwait", LOCK_CONDITION),
    WAIT_HOOK("sem_wait", LOCK_SEMAPHORE),
    WAIT_HOOK("sem_timedwait", LOCK_SEMAPHORE),
    WAIT_HOOK("sem_clockwait", LOCK_SEMAPHORE),
    WAIT_HOOK("pthread_barrier_wait", LOCK_BARRIER),
    WAIT_HOOK("pthread_join", LOCK_JOIN),
    WAIT_HOOK("pthread_timedjoin_np", LOCK_JOIN),
    WAIT_HOOK("pthread_clockjoin_np", LOCK_JOIN),
    RELEASE_HOOK("pthread_mutex_unlock"),
    RELEASE_HOOK("pthread_rwlock_unlock"),
    RELEASE_HOOK("pthread_cond_signal"),
    RELEASE_HOOK("pthread_cond_broadcast"),
    RELEASE_HOOK("sem_post"),
};

HookRows lock_hooks_get_rows(void) {
    return (HookRows){lock_hook_rows, G_N_ELEMENTS(lock_hook_rows)};
}
