// Spends a moment under each of the start-up functions of libc and libstdc++, and in a callback.
#include <cstdlib>
#include <pthread.h>
#include <thread>

static volatile unsigned sink;

extern "C" {

__attribute__((noinline)) void spin()
{
    volatile unsigned char gives_it_a_frame[256];
    for (unsigned i = gives_it_a_frame[0] = 0; i < 30000000; i++)
        sink = sink * 31 + i;
}

__attribute__((noinline)) void *in_pthread(void *)
{
    spin();
    return nullptr;
}

__attribute__((noinline)) void in_std_thread()
{
    spin();
    sink = 0;
}

__attribute__((noinline)) int in_qsort(const void *, const void *)
{
    spin();
    return 0;
}

__attribute__((noinline)) void in_exit()
{
    spin();
    sink = 0;
}
}

int main()
{
    spin();
    pthread_t thread;
    pthread_create(&thread, nullptr, in_pthread, nullptr);
    pthread_join(thread, nullptr);
    std::thread(in_std_thread).join();
    int pair[2] = {};
    std::qsort(pair, 2, sizeof *pair, in_qsort);
    return std::atexit(in_exit);
}
