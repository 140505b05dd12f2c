#include <math.h>

module SensorsP {
  provides interface Sensors;
  uses interface Read<uint16_t>[uint8_t channel];
}
implementation {
  double values[{{len .Channels}} + 1];
  uint8_t next, last;

  task void step() {
    for (; next < last; next++) {
      if (call Read.read[next]() == SUCCESS) return;
      values[next] = NAN;
    }
    signal Sensors.readDone();
  }

  command void Sensors.read(uint8_t first, uint8_t end) {
    next = first;
    last = end;
    post step();
  }

  event void Read.readDone[uint8_t channel](error_t result, uint16_t value) {
    values[next++] = result == SUCCESS ? value : NAN;
    post step();
  }

  command double Sensors.value(uint8_t channel) { return values[channel]; }

  default command error_t Read.read[uint8_t channel]() { return FAIL; }
}
