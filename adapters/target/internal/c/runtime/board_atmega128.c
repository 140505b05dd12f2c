/* An ATmega128 at the clock of a BTnode or a Mica2. Channels are those of its ADC, in counts from 0 to 1023. The radio is
   a transparent one on USART0, at 57,600 baud. USART1 takes a recording, and sends a '?' whenever it is ready for a line. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <math.h>
#include <util/atomic.h>

#include "board.h"

/* Timer 1 ticks 7,200 times a second, which is 9 times in 1,250,000 ns. */
#define CLOCK 7372800UL
enum { RING = 64 };

static volatile uint32_t turns;
static volatile uint8_t ring[RING], ring_in, ring_out;

ISR(TIMER1_OVF_vect) { turns++; }
EMPTY_INTERRUPT(TIMER1_COMPA_vect)

/* A byte that finds the ring full is lost, and its packet's checksum tells. */
ISR(USART0_RX_vect) {
  uint8_t byte = UDR0;
  if ((uint8_t)(ring_in - ring_out) < RING) ring[ring_in++ % RING] = byte;
}

bool board_start(int argc, char **argv) {
  (void)argc;
  (void)argv;
  UBRR0L = CLOCK / 16 / 57600 - 1;
  UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
  UCSR1B = _BV(RXEN1) | _BV(TXEN1); /* at 460,800 baud */
  DDRA = _BV(PA0);
  TCCR1B = _BV(CS12) | _BV(CS10);
  TIMSK = _BV(TOIE1) | _BV(OCIE1A);
  set_sleep_mode(SLEEP_MODE_IDLE); /* in any deeper one the radio would not be heard */
  sei();
  return false;
}

static uint64_t ticks(void) {
  uint32_t high;
  uint16_t low;
  ATOMIC_BLOCK(ATOMIC_RESTORESTATE) {
    low = TCNT1;
    high = turns + ((TIFR & _BV(TOV1)) && low < 0x8000);
  }
  return (uint64_t)high << 16 | low;
}

int64_t board_clock(void) { return ticks() * 1250000 / 9; }

void board_sleep(int64_t until) {
  uint64_t tick = until < 0 ? 0 : until > INT64_MAX / 9 ? UINT64_MAX : (uint64_t)until * 9 / 1250000 + 1;
  cli();
  OCR1A = (uint16_t)tick;
  if (ring_in == ring_out && ticks() + 1 < tick) {
    sleep_enable();
    sei();
    sleep_cpu();
    sleep_disable();
  }
  sei();
}

double board_sense(uint8_t channel) {
  uint16_t counts;
  if (channel > 7) return NAN;
  ADMUX = _BV(REFS0) | channel;
  ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADPS2) | _BV(ADPS1);
  loop_until_bit_is_clear(ADCSRA, ADSC);
  counts = ADC;
  ADCSRA = 0;
  return counts;
}

void board_send(uint16_t hop, uint8_t byte) {
  uint8_t port = PORTA;
  (void)hop;
  board_busy(false);
  loop_until_bit_is_set(UCSR0A, UDRE0);
  PORTA = port;
  UDR0 = byte;
}

int board_hear(void) { return ring_in == ring_out ? -1 : ring[ring_out++ % RING]; }

int board_replay(void) {
  static uint8_t within_line;
  uint8_t byte;
  if (!within_line) UDR1 = '?';
  loop_until_bit_is_set(UCSR1A, RXC1);
  byte = UDR1;
  within_line = byte != '\n';
  return byte;
}

/* PA0 has a Mica2's yellow LED. */
void board_busy(bool busy) { PORTA = busy ? _BV(PA0) : 0; }
