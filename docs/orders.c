/*
 * The program of tutorial.md. Four threads take orders: for each order, a thread looks up the
 * products and commits the sale to a journal. The program has two performance bugs, and -DFIXED
 * builds it without them.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, ORDERS_PER_THREAD = 100, ITEMS_PER_ORDER = 50, PRODUCTS = 50000 };

struct product {
    int id;
    int price;
};

static struct product catalog[PRODUCTS]; /* sorted by id */
static long revenue;
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;

/* A sleep stands in for fsync(), so that the program behaves alike on any disk. */
static void wait_for_disk(void)
{
    usleep(1000);
}

#ifndef FIXED

static const struct product *find_product(int id)
{
    for (int i = 0; i < PRODUCTS; i++) {
        if (catalog[i].id == id)
            return &catalog[i];
    }
    return NULL;
}

static void commit_order(long total)
{
    pthread_mutex_lock(&journal_lock);
    revenue += total;
    wait_for_disk();
    pthread_mutex_unlock(&journal_lock);
}

#else

static int compare_id(const void *id, const void *product)
{
    return *(const int *)id - ((const struct product *)product)->id;
}

static const struct product *find_product(int id)
{
    return bsearch(&id, catalog, PRODUCTS, sizeof catalog[0], compare_id);
}

static void commit_order(long total)
{
    pthread_mutex_lock(&journal_lock);
    revenue += total;
    pthread_mutex_unlock(&journal_lock);
    wait_for_disk();
}

#endif

static long price_order(unsigned *seed)
{
    long total = 0;
    for (int item = 0; item < ITEMS_PER_ORDER; item++)
        total += find_product(3 * (rand_r(seed) % PRODUCTS))->price;
    return total;
}

static void *take_orders(void *seed)
{
    pthread_setname_np(pthread_self(), "worker");
    for (int order = 0; order < ORDERS_PER_THREAD; order++)
        commit_order(price_order(seed));
    return NULL;
}

int main(void)
{
    for (int i = 0; i < PRODUCTS; i++)
        catalog[i] = (struct product){.id = 3 * i, .price = 1 + i % 100};

    pthread_t threads[THREADS];
    unsigned seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = i + 1;
        if (pthread_create(&threads[i], NULL, take_orders, &seeds[i]) != 0) {
            fputs("orders: cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d orders, revenue %ld\n", THREADS * ORDERS_PER_THREAD, revenue);
    return 0;
}
