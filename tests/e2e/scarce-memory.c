// Preloaded into a tool, lets its first $ALLOCATIONS succeed and the next $FAILURES fail.
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static atomic_long made;
static long allowed, failures;

// Programs that the tool starts are spared.
static long take_setting(const char *name) {
    const char *text = getenv(name);
    const long value = text ? strtol(text, NULL, 10) : 0;
    unsetenv(name);
    return value;
}

__attribute__((constructor)) static void start_counting(void) {
    allowed = take_setting("ALLOCATIONS");
    failures = take_setting("FAILURES");
    made = 0;
}

static bool granted(void) {
    const long number = made++;
    if (number < allowed || number >= allowed + failures)
        return true;
    errno = ENOMEM;
    return false;
}

void *malloc(size_t size) {
    return granted() ? __libc_malloc(size) : NULL;
}

void *calloc(size_t nmemb, size_t size) {
    return granted() ? __libc_calloc(nmemb, size) : NULL;
}

void *realloc(void *ptr, size_t size) {
    return granted() ? __libc_realloc(ptr, size) : NULL;
}
