/* Values and tables. */
#include "mote.h"

mq_text mq_text_of(uint64_t high, uint64_t low) {
  mq_text x;
  x.high = high;
  x.low = low;
  return x;
}

mq_text mq_text_from(const char *bytes, size_t n) {
  mq_text x;
  uint8_t i;
  if (n > 15) {
    mq_fault(MQ_BAD_READING, 1);
    return MQ_NULL_t;
  }
  x.high = x.low = 0;
  for (i = 0; i < 16; i++) {
    x.high = x.high << 8 | x.low >> 56;
    x.low = x.low << 8 | (uint8_t)(i == 15 ? n : i < n ? (size_t)bytes[i] : 0);
  }
  return x;
}

#define ORDER(a, b) ((a) < (b) ? -1 : (a) != (b))

int8_t mq_order_b(mq_bool a, mq_bool b) { return ORDER((uint8_t)a, (uint8_t)b); }

int8_t mq_order_i(mq_int a, mq_int b) {
  if (a == b) return 0;
  return mq_null_i(b) || (a < b && !mq_null_i(a)) ? -1 : 1;
}

int8_t mq_order_r(mq_real a, mq_real b) {
  if (mq_null_r(a) || mq_null_r(b)) return mq_null_r(a) - mq_null_r(b);
  return ORDER(a, b);
}

int8_t mq_order_t(mq_text a, mq_text b) { return a.high != b.high ? ORDER(a.high, b.high) : ORDER(a.low, b.low); }

#define INT_RANGE ((mq_real)9223372036854775808.0)

int8_t mq_order_ir(mq_int a, mq_real b) {
  if (mq_null_i(a) || mq_null_r(b)) return mq_null_i(a) - mq_null_r(b);
  if ((mq_real)a != b) return ORDER((mq_real)a, b);
  if (b >= INT_RANGE) return -1;
  return b <= -INT_RANGE ? 1 : ORDER(a, (mq_int)b);
}

static mq_int overflow(void) {
  mq_fault(MQ_OVERFLOW, 1);
  return MQ_NULL_i;
}

mq_int mq_add(mq_int a, mq_int b) { return (b > 0 ? a > INT64_MAX - b : a <= INT64_MIN - b) ? overflow() : a + b; }

mq_int mq_multiply(mq_int a, mq_int b) {
  uint64_t x = a < 0 ? -a : a, y = b < 0 ? -b : b;
  return (x | y) > INT32_MAX && x != 0 && y > INT64_MAX / x ? overflow() : a * b;
}

mq_int mq_quotient(mq_int a, mq_int b) { return a / b; }

mq_int mq_remainder(mq_int a, mq_int b) { return a % b; }

mq_real mq_divide(mq_real a, mq_real b) { return b == 0 ? MQ_NULL_r : a / b; }

mq_real mq_within_one(mq_real x) { return x > 1 ? 1 : x < -1 ? -1 : x; }

mq_int mq_whole(mq_real x, bool counted) {
  mq_real whole = fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x);
  if (fabs(whole) < INT_RANGE) return (mq_int)whole;
  return counted ? overflow() : MQ_NULL_i;
}

mq_real mq_round(mq_real x, mq_real unit) { return fabs(x * unit) < 9007199254740992.0 ? round(x * unit) / unit : x; }

#define NTH(type, first, i) (*(const type *)((const uint8_t *)(first) + (i) * apart))

/* It ranks each value by counting, which takes no room. */
mq_real mq_quantile(const mq_int *counts, const mq_real *values, size_t n, size_t apart, mq_real share) {
  size_t i, j, present = 0, rank;
  mq_real place, low = INFINITY, high = INFINITY;
  for (i = 0; i < n; i++) present += NTH(mq_int, counts, i) != 0;
  place = share * (mq_real)(present - 1);
  rank = (size_t)place;
  for (i = 0; i < n; i++) {
    mq_real x = NTH(mq_real, values, i);
    size_t at_most = 0;
    if (NTH(mq_int, counts, i) == 0 || x >= high) continue;
    for (j = 0; j < n; j++) at_most += NTH(mq_int, counts, j) != 0 && NTH(mq_real, values, j) <= x;
    if (at_most > rank && x < low) low = x;
    if (at_most > rank + 1) high = x;
  }
  place -= (mq_real)rank;
  return place == 0 || low == high ? low : low * (1 - place) + high * place;
}

mq_int mq_later(mq_int t, mq_int d) { return t > MQ_END - d ? MQ_END : t + d; }

mq_int mq_after(mq_int t, mq_int every, mq_int phase) {
  mq_int past = t % every;
  if (past < 0) past += every;
  past -= phase;
  return mq_later(t, past < 0 ? -past : every - past);
}

void *mq_insert(void *rows, uint16_t *n, size_t most, size_t size, const void *row, mq_compare *compare, bool reuse) {
  uint8_t *end = (uint8_t *)rows + *n * size, *at = end;
  int8_t order = -1;
  while (compare && at != rows && (order = compare(at - size, row)) > 0) at -= size;
  if (reuse && order == 0) return at - size;
  if (*n == most) {
    mq_fault(MQ_NO_ROOM, 1);
    return NULL;
  }
  memmove(at + size, at, end - at);
  ++*n;
  return memcpy(at, row, size);
}

void mq_remove(void *rows, uint16_t *n, size_t most, size_t size, uint16_t at) {
  uint8_t *gap = (uint8_t *)rows + at * size;
  (void)most;
  memmove(gap, gap + size, (--*n - at) * size);
}
