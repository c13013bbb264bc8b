/* A library for flows.c to load while it runs. */

void plugin_run(void (*callback)(void));

static volatile unsigned sink;

void plugin_run(void (*callback)(void))
{
    for (int i = 0; i < 3; i++)
        callback();
    sink++;
}
