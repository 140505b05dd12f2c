/* Drives the operators of query.c. It samples nothing until the base has told it the time. */
#include "mote.h"

module QueryP {
  uses {
    interface Boot;
    interface Timer<TMilli> as Alarm;
    interface LocalTime<TMilli>;
    interface Sensors;
    interface Radio;
  }
}
implementation {
  enum { HELLO_TICKS = 5 * 1024, CHANNELS = {{len .Channels}} };
  mq_int due[MQ_SENSORS + 1], offset, ticks;
  uint32_t counted;
  uint8_t sensor, channel;
  bool known, reading;

  /* TinyOS has 1,024 ticks in a second. */
  mq_int uptime() {
    uint32_t count = call LocalTime.get();
    ticks += count - counted;
    counted = count;
    return ticks * 1953125 / 2;
  }

  task void work() {
    mq_int now = uptime() + offset, wake;
    uint8_t i;
    if (reading) return;
    for (sensor = i = 0; i != MQ_SENSORS; i++) {
      if (due[i] < due[sensor]) sensor = i;
    }
    if (due[sensor] <= now) {
      reading = TRUE;
      call Sensors.read(MQ_FIRST_CHANNEL(sensor), sensor + 1 == MQ_SENSORS ? CHANNELS : MQ_FIRST_CHANNEL(sensor + 1));
      return;
    }
    wake = mq_time(now + 1);
    if (due[sensor] < wake) wake = due[sensor];
    call Alarm.startOneShot(wake - now > 3600000000000LL ? 3600 * 1024UL : (wake - now) * 2 / 1953125 + 1);
  }

  event void Sensors.readDone() {
    channel = MQ_FIRST_CHANNEL(sensor);
    query_sample(sensor, due[sensor]);
    due[sensor] += query_period(sensor);
    reading = FALSE;
    post work();
  }

  event void Boot.booted() {
    query_start();
    call Alarm.startOneShot(0);
  }

  event void Alarm.fired() {
    if (known) {
      post work();
    } else {
      mq_hello();
      call Alarm.startOneShot(HELLO_TICKS);
    }
  }

  event void Radio.heard(uint8_t *bytes, uint8_t n) {
    for (; n > 0; n--) mq_hear(*bytes++);
    if (known) post work();
  }

  void mq_set_clock(mq_int t) @C() @spontaneous() {
    uint8_t i;
    offset = t - uptime();
    if (known) return;
    due[0] = MQ_END;
    for (i = 0; i != MQ_SENSORS; i++) due[i] = mq_after(t, query_period(i), 0);
    known = TRUE;
  }

  void board_send(uint16_t hop, uint8_t byte) @C() @spontaneous() { call Radio.put(hop, byte); }

  mq_real mq_read_r() @C() @spontaneous() { return call Sensors.value(channel++); }

  mq_int mq_read_i() @C() @spontaneous() {
    mq_real x = mq_read_r();
    return mq_null_r(x) ? MQ_NULL_i : (mq_int)x;
  }

  mq_bool mq_read_b() @C() @spontaneous() {
    mq_real x = mq_read_r();
    return mq_null_r(x) ? MQ_NULL_b : x != 0;
  }

  mq_text mq_read_t() @C() @spontaneous() {
    channel++;
    mq_fault(MQ_BAD_READING, 1); /* a channel has no text */
    return MQ_NULL_t;
  }
}
