// The core never prints or exits: it returns a status, and Python words the message.
#pragma once

typedef enum {
    STATUS_OK,
    STATUS_NO_MEMORY,
    STATUS_INTERRUPTED,
    STATUS_TOO_LARGE,
    STATUS_TOO_MANY_SUBSTEPS,
    STATUS_NOT_FINITE,
} Status;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status tried = (call);                                                                     \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)
