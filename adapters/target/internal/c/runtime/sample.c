/* The main loop that samples the board's sensors, each at the multiples of its period. */
#include "board.h"
#include "mote.h"

#define HELLO_PAUSE INT64_C(5000000000)

static bool clock_known, own_clock;
static mq_int offset;
static uint8_t channel;

void mq_set_clock(mq_int t) {
  if (!own_clock) offset = t - board_clock();
  clock_known = true;
}

mq_real mq_read_r(void) { return board_sense(channel++); }

mq_int mq_read_i(void) {
  mq_real x = mq_read_r();
  return mq_null_r(x) ? MQ_NULL_i : mq_whole(x, true);
}

mq_bool mq_read_b(void) {
  mq_real x = mq_read_r();
  return mq_null_r(x) ? MQ_NULL_b : x != 0;
}

mq_text mq_read_t(void) {
  channel++;
  mq_fault(MQ_BAD_READING, 1); /* a channel has no text */
  return MQ_NULL_t;
}

static void listen(void) {
  int byte;
  while ((byte = board_hear()) >= 0) mq_hear((uint8_t)byte);
}

/* Takes the samples that are due, the earliest first, and returns when the next one is. */
static mq_int sample(mq_int *due, mq_int now) {
  for (;;) {
    uint8_t sensor = 0, i;
    for (i = 1; i < MQ_SENSORS; i++)
      if (due[i] < due[sensor]) sensor = i;
    if (due[sensor] > now) return due[sensor];
    if (now - due[sensor] >= query_period(sensor)) {
      mq_int missed = (now - due[sensor]) / query_period(sensor);
      mq_fault(MQ_BAD_READING, missed > UINT16_MAX ? UINT16_MAX : (uint16_t)missed);
      due[sensor] += missed * query_period(sensor);
      continue;
    }
    channel = MQ_FIRST_CHANNEL(sensor);
    query_sample(sensor, due[sensor]);
    due[sensor] += query_period(sensor);
  }
}

int main(int argc, char **argv) {
  mq_int due[MQ_SENSORS + 1], now, next, wake;
  uint8_t i;
  clock_known = own_clock = board_start(argc, argv);
  query_start();
  do {
    mq_hello();
    for (next = board_clock() + HELLO_PAUSE; !clock_known && board_clock() < next; listen()) board_sleep(next);
  } while (!clock_known);
  due[0] = MQ_END;
  for (i = 0; i != MQ_SENSORS; i++) due[i] = mq_after(board_clock() + offset, query_period(i), 0);
  for (;; listen()) {
    now = board_clock() + offset;
    next = sample(due, now);
    wake = mq_time(now + 1);
    if (wake < next) next = wake;
    board_sleep(next == MQ_END ? next : next - offset);
  }
}
