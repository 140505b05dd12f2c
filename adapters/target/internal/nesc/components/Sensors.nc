interface Sensors {
  /* Reads the channels from first up to end, one after another. */
  command void read(uint8_t first, uint8_t end);
  event void readDone();
  /* NAN is a reading that has failed. */
  command double value(uint8_t channel);
}
