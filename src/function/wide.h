// function/wide.h: unsigned 256-bit intermediates, for exact division of 38-digit decimals.
#pragma once
#include "base/core.h"

typedef struct Wide {
    uint128 high, low;
} Wide;

Wide wide_multiply(uint128 a, uint128 b);
// The quotient must fit: dividend.high < divisor.
uint128 wide_divide(Wide dividend, uint128 divisor, uint128 *remainder);
