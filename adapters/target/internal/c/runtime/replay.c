/* The main loop that takes recorded readings, and keeps time by them. Each line is one of
     SENSOR,NANOSECONDS,VALUE,...   a reading, of which an empty value is NULL
     >PACKET                        a packet that is heard
   in the order of time. A dot on a line of its own ends the recording, as the end of the input does. */
#include <stdlib.h>

#include "board.h"
#include "mote.h"

static char *field;

void mq_set_clock(mq_int t) { (void)t; }

/* Cuts off the next field. Parsing stands in for a sensor, and is not the query's work. */
static char *next_field(void) {
  char *start = field;
  board_busy(false);
  while (*field != ',' && *field != '\0') field++;
  if (*field == ',') *field++ = '\0';
  return start;
}

static mq_int integer(const char *text) {
  const char *digit = text + (*text == '-');
  uint64_t x = 0;
  uint8_t n = 0;
  if (*text == '\0') return MQ_NULL_i;
  for (; *digit >= '0' && *digit <= '9' && n < 19; digit++, n++) x = x * 10 + (*digit - '0');
  if (*digit == '\0' && n > 0 && x <= INT64_MAX) return *text == '-' ? -(mq_int)x : (mq_int)x;
  mq_fault(MQ_BAD_READING, 1);
  return MQ_NULL_i;
}

mq_int mq_read_i(void) {
  mq_int x = integer(next_field());
  board_busy(true);
  return x;
}

mq_real mq_read_r(void) {
  char *text = next_field(), *end;
  mq_real x = strtod(text, &end);
  if (*end != '\0') mq_fault(MQ_BAD_READING, 1);
  board_busy(true);
  return end == text || *end != '\0' ? MQ_NULL_r : x;
}

mq_bool mq_read_b(void) {
  char first = *next_field();
  bool yes = first == 't' || first == '1', no = first == 'f' || first == '0';
  if (!yes && !no && first != '\0') mq_fault(MQ_BAD_READING, 1);
  board_busy(true);
  return yes || no ? yes : MQ_NULL_b;
}

mq_text mq_read_t(void) {
  char *text = next_field();
  mq_text x = *text == '\0' ? MQ_NULL_t : mq_text_from(text, strlen(text));
  board_busy(true);
  return x;
}

static mq_int last = MQ_NO_TIME;

/* The instant of the last reading ends, and the query is woken as a clock would wake it. */
static void pass_until(mq_int t) {
  mq_int wake = last == MQ_NO_TIME ? t : last + 1;
  while (wake <= t && wake != MQ_END) wake = mq_time(wake);
}

static void take_reading(char *line) {
  mq_int sensor, t;
  field = line;
  sensor = integer(next_field());
  t = integer(next_field());
  if (sensor < 0 || sensor >= MQ_SENSORS || t == MQ_NO_TIME || t == MQ_END) {
    mq_fault(MQ_BAD_READING, 1);
  } else if (t < last) {
    mq_fault(MQ_LATE, 1);
  } else {
    board_busy(true);
    if (t > last) pass_until(t);
    query_sample((uint8_t)sensor, last = t);
    board_busy(false);
  }
}

int main(int argc, char **argv) {
  char line[MQ_LINE];
  int byte = 0;
  board_start(argc, argv);
  query_start();
  while (byte >= 0) {
    size_t n = 0;
    if ((byte = board_replay()) == '>') {
      do {
        byte = board_replay();
        board_busy(true);
        mq_hear(byte < 0 ? '\n' : (uint8_t)byte);
        board_busy(false);
      } while (byte >= 0 && byte != '\n');
      continue;
    }
    for (; byte >= 0 && byte != '\n'; byte = board_replay())
      if (byte != '\r' && n < sizeof line) line[n++] = (char)byte;
    if (n == 1 && line[0] == '.') break;
    if (n == sizeof line) {
      mq_fault(MQ_BAD_READING, 1);
    } else if (n > 0) {
      line[n] = '\0';
      take_reading(line);
    }
  }
  if (last != MQ_NO_TIME) mq_time(last + 1);
  mq_time(MQ_END);
  return 0;
}
