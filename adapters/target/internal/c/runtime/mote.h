/* What a MoteQL query, its runtime and a main loop ask of one another. */
#ifndef MOTE_H
#define MOTE_H

#include <math.h>
#ifndef NESC /* which has a bool of its own */
#include <stdbool.h>
#endif
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "query.h"

/* Values. Each type has a NULL among its own, and the letter that ends its functions' names. */
typedef int8_t mq_bool; /* b */
typedef int64_t mq_int; /* i: also timestamps and durations, in nanoseconds */
typedef double mq_real; /* r: 32 bits on an AVR */
typedef struct {        /* t: up to 15 bytes from the top down, and then their number */
  uint64_t high, low;
} mq_text;

#define MQ_NULL_b ((mq_bool)-1)
#define MQ_NULL_i INT64_MIN
#define MQ_NULL_r ((mq_real)NAN)
#define MQ_NULL_t mq_text_of(UINT64_MAX, UINT64_MAX)
#define mq_null_b(x) ((x) < 0)
#define mq_null_i(x) ((x) == MQ_NULL_i)
#define mq_null_r(x) (isnan(x) != 0)
#define mq_null_t(x) ((x).low == UINT64_MAX)
#define MQ_NO_TIME INT64_MIN
#define MQ_END INT64_MAX

#ifdef __GNUC__
#define MQ_LOCAL static __attribute__((unused))
#else
#define MQ_LOCAL static
#endif

mq_text mq_text_of(uint64_t high, uint64_t low);
mq_text mq_text_from(const char *bytes, size_t n);

/* These give -1, 0 or 1, with NULL last. */
int8_t mq_order_b(mq_bool a, mq_bool b);
int8_t mq_order_i(mq_int a, mq_int b);
int8_t mq_order_r(mq_real a, mq_real b);
int8_t mq_order_t(mq_text a, mq_text b);
int8_t mq_order_ir(mq_int a, mq_real b);
/* A query may compare a column with itself, of which a compiler would warn. */
#define mq_same(x) (0 + (x))
#define mq_order_ri(a, b) (-mq_order_ir(b, a))

/* These take no NULL that is not a NaN. A result that overflows is counted, and is NULL. */
mq_int mq_add(mq_int a, mq_int b);
mq_int mq_multiply(mq_int a, mq_int b);
mq_int mq_quotient(mq_int a, mq_int b);
mq_int mq_remainder(mq_int a, mq_int b);
mq_int mq_whole(mq_real x, bool counted);
mq_real mq_divide(mq_real a, mq_real b);
mq_real mq_within_one(mq_real x);
/* Of n values, so many bytes apart, each with a count that is 0 if it is missing. One at least is there. */
mq_real mq_quantile(const mq_int *counts, const mq_real *values, size_t n, size_t apart, mq_real share);
mq_real mq_round(mq_real x, mq_real unit);

/* The first multiple of every after t, counted from phase; and t + d. Both stop at MQ_END. */
mq_int mq_after(mq_int t, mq_int every, mq_int phase);
mq_int mq_later(mq_int t, mq_int d);

/* A table is an array with a count, kept in the order of a comparison. Where that is NULL, rows stand as they came. */
typedef int8_t mq_compare(const void *a, const void *b);
#define MQ_TABLE(t) t, &t##_n, sizeof t / sizeof t[0], sizeof t[0]
/* Adds a copy of row after those that equal it; or with reuse, returns the last of those if there is one.
   A full table counts the loss, and gives NULL. */
void *mq_insert(void *rows, uint16_t *n, size_t most, size_t size, const void *row, mq_compare *compare, bool reuse);
void mq_remove(void *rows, uint16_t *n, size_t most, size_t size, uint16_t at);

/* What is lost is counted, and told to the base. */
enum { MQ_NO_ROOM, MQ_OVERFLOW, MQ_BAD_READING, MQ_DAMAGED, MQ_MISSING, MQ_LATE, MQ_FAULTS };
void mq_fault(uint8_t kind, uint16_t count);

/* The radio. A put appends a value that is not NULL, and a get takes one from the packet that has been heard. */
uint8_t *mq_put_i(uint8_t *at, mq_int x);
uint8_t *mq_put_r(uint8_t *at, mq_real x);
uint8_t *mq_put_t(uint8_t *at, mq_text x);
#define mq_put_b mq_put_i
uint8_t mq_get_byte(void);
mq_int mq_get_i(void);
mq_real mq_get_r(void);
mq_text mq_get_t(void);
#define mq_get_b() ((mq_bool)(mq_get_i() != 0))
void mq_send_row(uint16_t to, uint16_t stream, mq_int t, const uint8_t *body, size_t n);
/* Tells that no row before t will follow, as far as that is free, but no less than least. */
void mq_send_mark(uint16_t to, uint16_t stream, mq_int t, mq_int least);
/* Ends the curfew of what has been sent. */
void mq_hurry(void);
void mq_wake(mq_int t);

/* For a main loop. */
void mq_hello(void);
void mq_hear(uint8_t byte);
/* All readings before t have been given. Returns when it next needs to be told. */
mq_int mq_time(mq_int t);

/* From a main loop: the values of the reading that is being taken, in order, and the base's time. */
mq_bool mq_read_b(void);
mq_int mq_read_i(void);
mq_real mq_read_r(void);
mq_text mq_read_t(void);
void mq_set_clock(mq_int t);

/* From the query. */
void query_start(void);
mq_int query_period(uint8_t sensor);
void query_sample(uint8_t sensor, mq_int t);
void query_advance(mq_int t);
/* Takes a record's row if it has one, and then its mark. False if nothing here reads that stream. */
bool query_take(uint16_t from, uint16_t stream, mq_int t, bool row, mq_int mark);
void query_set(void);
uint16_t query_hop(uint16_t to);
/* The count of the packets to a node, or from one; NULL if there are to be none. */
uint16_t *query_sent(uint16_t to);
uint16_t *query_heard(uint16_t from);

#endif
