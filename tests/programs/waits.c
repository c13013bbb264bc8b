/* Waits, locks and system calls of known lengths and sizes. */
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MILLISECOND 1000000

void long_wait(void), short_waits(void), hold_lock(void), wait_for_lock(void), work(void);
void map_big(void), map_small(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_locked;
static volatile long sink;

static inline __attribute__((always_inline)) void sleep_for(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * MILLISECOND}, NULL);
}

APART void long_wait(void)
{
    sleep_for(60);
}

APART void short_waits(void)
{
    for (int i = 0; i < 10; i++)
        sleep_for(1);
}

APART void work(void)
{
    struct timespec used;
    do {
        for (int i = 0; i < 100000; i++)
            sink++;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 30 * MILLISECOND);
}

APART void hold_lock(void)
{
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&is_locked);
    sleep_for(40);
    pthread_mutex_unlock(&lock);
    sink++;
}

APART void wait_for_lock(void)
{
    pthread_barrier_wait(&is_locked);
    pthread_mutex_lock(&lock);
    sink++;
}

APART void map_big(void)
{
    sink += mmap(NULL, 1 << 28, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

APART void map_small(void)
{
    for (int i = 0; i < 50; i++)
        sink += mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void *run_holder(void *unused)
{
    hold_lock();
    return unused;
}

int main(void)
{
    pthread_t holder;
    pthread_barrier_init(&is_locked, NULL, 2);
    long_wait();
    short_waits();
    work();
    pthread_create(&holder, NULL, run_holder, NULL);
    wait_for_lock();
    pthread_join(holder, NULL);
    map_big();
    map_small();
    return sink == 0;
}
