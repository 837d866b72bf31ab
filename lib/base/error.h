// How the library reports failure: a status, and a message naming the place and the cause.
#ifndef GP_BASE_ERROR_H
#define GP_BASE_ERROR_H

typedef enum {
    GP_OK = 0,
    GP_FAILED = 1,    // the job failed: diverged, infeasible, out of memory or disk
    GP_BAD_INPUT = 2, // bad usage or input
    GP_CLOSED = 3,    // the reader of our output went away
} gp_status;

typedef struct {
    char message[1024];
} gp_error;

void gp_error_set(gp_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Puts the place in front of a message that a lower layer wrote.
void gp_error_prefix(gp_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Sets the message and yields the status: `return GP_FAIL(error, GP_BAD_INPUT, "...")`.
#define GP_FAIL(error, status, ...) (gp_error_set(error, __VA_ARGS__), (status))

// Returns from the calling function if the call fails.
#define GP_TRY(call)                                                                               \
    do {                                                                                           \
        const gp_status tried = (call);                                                            \
        if (tried != GP_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#endif
