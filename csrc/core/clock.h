#pragma once

// A monotonic clock, for statistics and for looking out for Ctrl-C; results never depend on it.
double clock_seconds(void);
