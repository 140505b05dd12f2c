/* Runs firmware on simavr's ATmega128:  simulator mote.elf [SECONDS MILLIVOLTS]
   Standard input is a recording for USART1; or, for so many seconds with that voltage on all channels, what the radio hears.
   Standard output gets what the radio sends, and standard error the cycles with PA0 high and the bytes of stack. */
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static avr_t *avr;
static FILE *radio;
static int ready, room = 1, busy;
static avr_cycle_count_t since, cycles;

static void on_radio(avr_irq_t *irq, uint32_t byte, void *param) { fputc(byte, radio); }
static void on_prompt(avr_irq_t *irq, uint32_t byte, void *param) { ready = 1; }
static void on_room(avr_irq_t *irq, uint32_t value, void *param) { room = param != NULL; }
static void no_sleep(avr_t *unused, avr_cycle_count_t how_long) {}

static void on_busy(avr_irq_t *irq, uint32_t high, void *param) {
  if (busy) cycles += avr->cycle - since;
  busy = high & 1;
  since = avr->cycle;
}

static avr_irq_t *uart(char port, int irq) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ(port), irq); }

int main(int argc, char **argv) {
  static elf_firmware_t firmware;
  const char *end = ".\n";
  char port = argc > 2 ? '0' : '1';
  uint32_t flags = 0;
  unsigned lowest = 0xffff;
  radio = fdopen(dup(1), "w");
  if (!freopen("/dev/null", "w", stdout) || elf_read_firmware(argv[1], &firmware) != 0) return 2; /* simavr prints there */
  avr = avr_make_mcu_by_name("atmega128");
  avr_init(avr);
  firmware.frequency = 7372800;
  firmware.vcc = firmware.avcc = firmware.aref = 3000;
  avr_load_firmware(avr, &firmware);
  avr->sleep = no_sleep;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('1'), &flags);
  avr_irq_register_notify(uart('0', UART_IRQ_OUTPUT), on_radio, NULL);
  avr_irq_register_notify(uart(argc > 2 ? '0' : '1', UART_IRQ_OUTPUT), on_prompt, NULL);
  avr_irq_register_notify(uart(port, UART_IRQ_OUT_XON), on_room, avr);
  avr_irq_register_notify(uart(port, UART_IRQ_OUT_XOFF), on_room, NULL);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('A'), 0), on_busy, NULL);
  for (int i = 0; argc > 3 && i < 8; i++) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + i), atoi(argv[3]));
  for (avr_cycle_count_t stop = argc > 2 ? atoll(argv[2]) * firmware.frequency : UINT64_MAX; avr->cycle < stop;) {
    avr_flashaddr_t before = avr->pc;
    int state = avr_run(avr);
    if (state == cpu_Crashed) return 3;
    if (state == cpu_Done || (avr->pc == before && !avr->sreg[S_I])) break;
    /* The pointer is set a byte at a time, with interrupts off. */
    unsigned stack = avr->data[R_SPL] | avr->data[R_SPH] << 8;
    if (avr->sreg[S_I] && stack < lowest && avr->flash[avr->pc + 1] != 0xbf) lowest = stack;
    if (ready && room) {
      int byte = getchar();
      if (byte < 0 && port == '1' && *end) byte = *end++;
      if (byte >= 0) avr_raise_irq(uart(port, UART_IRQ_INPUT), byte);
      if (byte < 0 || byte == '\n') ready = 0;
    }
  }
  fprintf(stderr, "cycles %llu stack %u\n", (unsigned long long)cycles, avr->ramend - lowest);
  return fclose(radio) != 0;
}
