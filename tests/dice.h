/* tests/dice.h: random numbers that a seed replays on any machine. Start with { seed }. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct dice {
    uint64_t state;
};

/* The SplitMix64 generator, under which neighbouring seeds are unrelated. */
static inline uint64_t dice_roll(struct dice *dice)
{
    uint64_t bits = dice->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* From 0, and less than 1. */
static inline double dice_fraction(struct dice *dice)
{
    return (double)(dice_roll(dice) >> 11) * 0x1p-53;
}

static inline unsigned dice_below(struct dice *dice, unsigned limit)
{
    return (unsigned)(dice_fraction(dice) * limit);
}

static inline unsigned dice_between(struct dice *dice, unsigned least, unsigned most)
{
    return least + dice_below(dice, most - least + 1);
}

static inline bool dice_percent(struct dice *dice, unsigned percent)
{
    return dice_below(dice, 100) < percent;
}
