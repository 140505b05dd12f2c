/* Packets: their records, numbers and checksums, the curfew, relaying, and the base's settings. */
#include "board.h"
#include "mote.h"

enum { ROW, LAST_ROW, MARK, FAULT };
enum { ESCAPE = 0x7d, FLIP = 0x20, WIDE = sizeof(mq_real) == 8, LONGEST_HEAD = 13 };
#define FAULT_PAUSE INT64_C(10000000000)

static mq_int now = MQ_NO_TIME, wake;

/* The packet that is being filled. Each record's time is told from that of the one before. */
static uint8_t held[MQ_PAYLOAD], held_n;
static uint16_t held_to;
static uint64_t held_base;
static mq_int held_until;
/* Its last record, if that is a row. */
static uint8_t *last_row;
static uint16_t last_stream;
static mq_int last_time;

static uint16_t faults[MQ_FAULTS];
static mq_int faults_due = MQ_NO_TIME;

static uint8_t heard[MQ_HEARD], *cursor, *heard_end;
static uint16_t heard_n;
static bool escaping, heard_wide, damaged;
static mq_int settings_time = MQ_NO_TIME;

void mq_fault(uint8_t kind, uint16_t count) { faults[kind] = faults[kind] > UINT16_MAX - count ? UINT16_MAX : faults[kind] + count; }

static uint8_t *put_number(uint8_t *at, uint64_t x) {
  for (; x >= 0x80; x >>= 7) *at++ = (uint8_t)x | 0x80;
  *at++ = (uint8_t)x;
  return at;
}

uint8_t *mq_put_i(uint8_t *at, mq_int x) { return put_number(at, x < 0 ? ~((uint64_t)x << 1) : (uint64_t)x << 1); }

uint8_t *mq_put_r(uint8_t *at, mq_real x) {
  union { mq_real real; uint32_t narrow; uint64_t wide; } bits;
  uint8_t i;
  bits.real = x;
  for (i = 0; i < sizeof x; i++) *at++ = WIDE ? (uint8_t)(bits.wide >> 8 * i) : (uint8_t)(bits.narrow >> 8 * i);
  return at;
}

uint8_t *mq_put_t(uint8_t *at, mq_text x) {
  uint8_t n = (uint8_t)x.low;
  for (at = mq_put_i(at, n); n > 0; n--) {
    *at++ = (uint8_t)(x.high >> 56);
    x = mq_text_of(x.high << 8 | x.low >> 56, x.low << 8);
  }
  return at;
}

static uint16_t checksum(uint16_t sum, uint8_t byte) {
  uint16_t x = byte ^ (sum >> 8);
  x ^= x >> 4;
  return (uint16_t)(sum << 8 ^ (unsigned)x << 12 ^ x << 5 ^ x);
}

static uint16_t send_bytes(uint16_t hop, uint16_t sum, const uint8_t *bytes, size_t n) {
  for (; n > 0; n--, bytes++) {
    bool special = *bytes == '\n' || *bytes == '\r' || *bytes == ESCAPE;
    if (special) board_send(hop, ESCAPE);
    board_send(hop, special ? *bytes ^ FLIP : *bytes);
    sum = checksum(sum, *bytes);
  }
  return sum;
}

static void send_end(uint16_t hop, uint16_t sum) {
  uint8_t bytes[2];
  bytes[0] = sum >> 8;
  bytes[1] = (uint8_t)sum;
  send_bytes(hop, 0, bytes, 2);
  board_send(hop, '\n');
}

static void send_packet(uint16_t to, const uint8_t *first, size_t first_n, const uint8_t *rest, size_t rest_n) {
  uint16_t hop = query_hop(to), *number = query_sent(to), sum;
  uint8_t header[11], *at = put_number(put_number(put_number(header, hop), (uint32_t)to << 1 | WIDE), MQ_NODE);
  *at++ = (uint8_t)*number;
  *at++ = *number >> 8;
  if (++*number == 0) *number = 1;
  sum = send_bytes(hop, MQ_SEED, header, at - header);
  send_end(hop, send_bytes(hop, send_bytes(hop, sum, first, first_n), rest, rest_n));
}

static void flush(void) {
  if (held_n > 0) send_packet(held_to, held, held_n, NULL, 0);
  held_n = 0;
  held_base = 0;
  last_row = NULL;
}

/* Times are often whole in some unit, or a nanosecond before that. */
static size_t put_head(uint8_t *head, uint8_t kind, uint16_t stream, mq_int t) {
  uint8_t before = ((uint8_t)t & 7) == 7, unit = 0;
  mq_int step = (mq_int)((uint64_t)t + before - held_base), fewer;
  for (; unit < 3 && step != 0 && (fewer = step / 1000) * 1000 == step; unit++) step = fewer;
  return mq_put_i(put_number(head, (uint32_t)stream << 5 | kind << 3 | before << 2 | unit), step) - head;
}

static void send_record(uint16_t to, uint8_t kind, uint16_t stream, mq_int t, const uint8_t *body, size_t n) {
  uint8_t head[LONGEST_HEAD];
  size_t head_n;
  if (to != held_to) flush();
  head_n = put_head(head, kind, stream, t);
  if (held_n > 0 && held_n + head_n + n > sizeof held) {
    flush();
    head_n = put_head(head, kind, stream, t);
  }
  if (head_n + n > sizeof held) {
    send_packet(to, head, head_n, body, n);
    return;
  }
  if (held_n == 0) held_until = now == MQ_NO_TIME ? mq_later(t, MQ_CURFEW) : mq_later(now, MQ_CURFEW);
  last_row = kind == ROW ? held + held_n : NULL;
  last_stream = stream;
  last_time = t;
  memcpy(held + held_n, head, head_n);
  if (n > 0) memcpy(held + held_n + head_n, body, n);
  held_n += head_n + n;
  held_to = to;
  held_base = (uint64_t)t + (((uint8_t)t & 7) == 7);
}

void mq_send_row(uint16_t to, uint16_t stream, mq_int t, const uint8_t *body, size_t n) { send_record(to, ROW, stream, t, body, n); }

void mq_send_mark(uint16_t to, uint16_t stream, mq_int t, mq_int least) {
  if (last_row && held_to == to && last_stream == stream && last_time < t) {
    *last_row |= LAST_ROW << 3;
    if (last_time + 1 >= least) return;
  }
  if (least != MQ_NO_TIME) send_record(to, MARK, stream, least, NULL, 0);
}

void mq_hurry(void) { held_until = MQ_NO_TIME; }

void mq_wake(mq_int t) {
  if (t > now && t < wake) wake = t;
}

static void send_due(void) {
  uint8_t kind, count[3];
  bool due = now >= faults_due;
  for (kind = 0; kind < MQ_FAULTS; kind++) {
    if (faults[kind] == 0) continue;
    if (!due) {
      mq_wake(faults_due);
      continue;
    }
    send_record(MQ_SINK, FAULT, kind, 0, count, mq_put_i(count, faults[kind]) - count);
    faults[kind] = 0;
    faults_due = mq_later(now, FAULT_PAUSE);
    mq_hurry();
  }
  if (held_n > 0 && (MQ_CURFEW == 0 || now >= held_until)) flush();
  if (held_n > 0) mq_wake(held_until);
}

mq_int mq_time(mq_int t) {
  if (t > now) now = t;
  wake = MQ_END;
  query_advance(now);
  send_due();
  return wake;
}

void mq_hello(void) { send_packet(MQ_SINK, NULL, 0, NULL, 0); }

uint8_t mq_get_byte(void) {
  if (cursor < heard_end) return *cursor++;
  damaged = true;
  return 0;
}

static uint64_t get_number(void) {
  uint64_t x = 0;
  uint8_t shift = 0, byte;
  do {
    byte = mq_get_byte();
    x |= (uint64_t)(byte & 0x7f) << shift;
  } while (byte >= 0x80 && (shift += 7) < 64);
  return x;
}

mq_int mq_get_i(void) {
  uint64_t x = get_number();
  return (mq_int)(x & 1 ? ~(x >> 1) : x >> 1);
}

/* The sender's may have another width, so it is put together by arithmetic. */
mq_real mq_get_r(void) {
  uint8_t i, digits = heard_wide ? 52 : 23;
  int exponent, bias = heard_wide ? 1023 : 127;
  uint64_t bits = 0, fraction;
  mq_real x;
  for (i = 0; i < (heard_wide ? 64 : 32); i += 8) bits |= (uint64_t)mq_get_byte() << i;
  fraction = bits & ((UINT64_C(1) << digits) - 1);
  bits >>= digits;
  exponent = (int)bits & (2 * bias + 1);
  if (exponent == 2 * bias + 1) x = fraction ? MQ_NULL_r : (mq_real)INFINITY;
  else if (exponent == 0) x = ldexp((mq_real)fraction, 1 - bias - digits);
  else x = ldexp((mq_real)(fraction | UINT64_C(1) << digits), exponent - bias - digits);
  return (int)bits > 2 * bias + 1 ? -x : x;
}

mq_text mq_get_t(void) {
  size_t n = (size_t)mq_get_i();
  if (n > (size_t)(heard_end - cursor)) {
    damaged = true;
    return MQ_NULL_t;
  }
  cursor += n;
  return mq_text_from((const char *)cursor - n, n);
}

/* They come down the routes from the base. Only newer ones count, so an echo ends here. */
static void take_settings(void) {
  mq_int t = mq_get_i();
  if (t <= settings_time) return;
  settings_time = t;
  mq_set_clock(t);
  query_set();
  if (MQ_CHILDREN) send_end(BOARD_ALL, send_bytes(BOARD_ALL, MQ_SEED, heard, heard_end - heard));
}

/* False for a repeat. *last is one more than the latest number, and 0 before the first. */
static bool count_packet(uint16_t *last, uint16_t number) {
  uint16_t gap = number - *last;
  if (*last != 0 && number != 0 && gap > UINT16_MAX - 4) return false;
  if (*last != 0 && number != 0) mq_fault(MQ_MISSING, gap > INT16_MAX ? number : gap);
  *last = number == UINT16_MAX ? 1 : number + 1;
  return true;
}

static void take_records(uint16_t from) {
  uint64_t base = 0;
  while (cursor < heard_end && !damaged) {
    uint32_t head = (uint32_t)get_number();
    uint8_t kind = head >> 3 & 3, unit = head & 3;
    uint64_t step = (uint64_t)mq_get_i();
    mq_int t;
    for (; unit > 0; unit--) step *= 1000;
    base += step;
    t = (mq_int)(base - (head >> 2 & 1));
    if (kind == FAULT || !query_take(from, head >> 5, t, kind != MARK, kind == LAST_ROW ? mq_later(t, 1) : t)) damaged = true;
  }
}

static void take_packet(void) {
  uint16_t hop, from, number, *last;
  uint32_t to;
  uint8_t *after_hop, next[3];
  hop = (uint16_t)get_number();
  after_hop = cursor;
  to = (uint32_t)get_number();
  heard_wide = to & 1;
  to >>= 1;
  from = (uint16_t)get_number();
  number = mq_get_byte();
  number |= (uint16_t)mq_get_byte() << 8;
  if (from == 0) {
    take_settings();
  } else if (hop == MQ_NODE && to != MQ_NODE) {
    hop = query_hop(to);
    send_end(hop, send_bytes(hop, send_bytes(hop, MQ_SEED, next, put_number(next, hop) - next), after_hop, heard_end - after_hop));
  } else if (hop == MQ_NODE && (last = query_heard(from)) && count_packet(last, number)) {
    take_records(from);
  }
}

void mq_hear(uint8_t byte) {
  uint16_t sum = MQ_SEED, i;
  if (byte == ESCAPE || byte == '\r') {
    escaping = byte == ESCAPE;
  } else if (byte != '\n') {
    if (heard_n < sizeof heard) heard[heard_n] = escaping ? byte ^ FLIP : byte;
    if (heard_n <= sizeof heard) heard_n++;
    escaping = false;
  } else if (heard_n > 0) {
    for (i = 0; i < heard_n && i < sizeof heard; i++) sum = checksum(sum, heard[i]);
    damaged = heard_n < 7 || heard_n > sizeof heard || sum != 0;
    if (!damaged) {
      cursor = heard;
      heard_end = heard + heard_n - 2;
      take_packet();
    }
    if (damaged) mq_fault(MQ_DAMAGED, 1);
    heard_n = 0;
    escaping = false;
    send_due();
  }
}
