// The processor's rounding and denormal mode, which belongs to each thread.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
#define FLOAT_MODE_FLUSHING 0x9FC0U
static inline uint64_t float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void float_mode_set(uint64_t mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
#elif defined(__aarch64__)
#define FLOAT_MODE_FLUSHING (1U << 24)
static inline uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void float_mode_set(uint64_t mode) { __asm__ volatile("msr fpcr, %0" ::"r"(mode)); }
#else
#define FLOAT_MODE_FLUSHING 0U
static inline uint64_t float_mode(void) { return 0; }
static inline void float_mode_set(uint64_t mode) { (void)mode; }
#endif
