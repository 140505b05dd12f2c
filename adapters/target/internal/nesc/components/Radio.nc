/* Carries the lines that are MoteQL's packets, in as many messages as each needs. */
interface Radio {
  command void put(uint16_t hop, uint8_t byte);
  event void heard(uint8_t *bytes, uint8_t n);
}
