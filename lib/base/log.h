// The library never prints: it hands its remarks to the caller's log.
#ifndef GP_BASE_LOG_H
#define GP_BASE_LOG_H

typedef enum {
    GP_LOG_PROGRESS, // a live line that the next one replaces
    GP_LOG_NOTE,     // a line that stays
} gp_log_kind;

typedef struct {
    void (*write)(void *context, gp_log_kind kind, const char *line);
    void *context;
} gp_log;

// Does nothing if `log` or its `write` is NULL.
void gp_say(const gp_log *log, gp_log_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
