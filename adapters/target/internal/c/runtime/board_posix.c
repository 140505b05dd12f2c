/* A computer as a mote:  mote.elf [HOST:PORT [NODE=HOST:PORT ...]]
   It hears datagrams at the first address, and sends those for a neighbour to the one with its number. Other packets go to
   standard output. A recording comes on standard input. Channel n is the number in the file that MOTE_CHANNEL_n names. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "board.h"

enum { NEIGHBOURS = 64, LINE = 600 };

static int radio = -1, neighbours_n;
static struct {
  uint16_t node;
  struct addrinfo *address;
} neighbours[NEIGHBOURS];
static uint8_t in[LINE], out[LINE];
static ssize_t in_at, in_n, out_n;
static int64_t started;

static void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(2);
}

static struct addrinfo *resolve(char *address) {
  struct addrinfo hints, *found;
  char *colon = strrchr(address, ':');
  int fault;
  if (!colon) fail(address, "an address is HOST:PORT");
  *colon = '\0';
  memset(&hints, 0, sizeof hints);
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_DGRAM;
  if ((fault = getaddrinfo(address, colon + 1, &hints, &found)) != 0) fail(address, gai_strerror(fault));
  return found;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

bool board_start(int argc, char **argv) {
  started = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
  if (argc > 1) {
    struct addrinfo *own = resolve(argv[1]);
    radio = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(radio, own->ai_addr, own->ai_addrlen) != 0) fail(argv[1], "cannot listen on that address and port");
    freeaddrinfo(own);
  }
  for (; neighbours_n + 2 < argc; neighbours_n++) {
    char *text = argv[neighbours_n + 2], *end;
    long node = strtol(text, &end, 10);
    if (*end != '=' || end == text || neighbours_n == NEIGHBOURS) fail(text, "each of up to 64 neighbours is NUMBER=HOST:PORT");
    neighbours[neighbours_n].node = (uint16_t)node;
    neighbours[neighbours_n].address = resolve(end + 1);
  }
  return true;
}

int64_t board_clock(void) { return started + read_clock(CLOCK_MONOTONIC); }

static bool await_datagram(int milliseconds) {
  struct pollfd wanted;
  wanted.fd = radio;
  wanted.events = POLLIN;
  return poll(&wanted, 1, milliseconds) > 0;
}

void board_sleep(int64_t until) {
  int64_t left = (until - board_clock()) / 1000000 + 1;
  await_datagram(left < 0 ? 0 : left > 60000 ? 60000 : (int)left);
}

double board_sense(uint8_t channel) {
  static bool told[256];
  char name[20];
  double x = NAN;
  FILE *file;
  snprintf(name, sizeof name, "MOTE_CHANNEL_%d", channel);
  if (getenv(name) && (file = fopen(getenv(name), "r"))) {
    if (fscanf(file, "%lf", &x) != 1) x = NAN;
    fclose(file);
  }
  if (isnan(x) && !told[channel]) fprintf(stderr, "%s names no file with a number, so the channel's readings are NULL\n", name);
  told[channel] = isnan(x);
  return x;
}

void board_send(uint16_t hop, uint8_t byte) {
  bool sent = hop == BOARD_ALL;
  int i;
  if (out_n < LINE) out[out_n++] = byte;
  if (byte != '\n') return;
  for (i = 0; i < neighbours_n; i++) {
    if (hop != BOARD_ALL && hop != neighbours[i].node) continue;
    /* The receiver counts one that fails as missing. */
    sendto(radio, out, out_n, 0, neighbours[i].address->ai_addr, neighbours[i].address->ai_addrlen);
    sent = true;
  }
  if (!sent && (fwrite(out, out_n, 1, stdout) != 1 || fflush(stdout) != 0)) fail("standard output", "cannot write");
  out_n = 0;
}

int board_hear(void) {
  if (in_at >= in_n && await_datagram(0)) {
    in_at = 0;
    in_n = recv(radio, in, sizeof in, 0);
  }
  return in_at < in_n ? in[in_at++] : -1;
}

int board_replay(void) { return getchar(); }

void board_busy(bool busy) { (void)busy; }
