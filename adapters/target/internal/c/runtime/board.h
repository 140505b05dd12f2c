/* All that a board supplies. To port the firmware, write board_NAME.c with these, and give the Makefile its compiler. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

/* Returns whether its clock has the time of day. If not, the base's is waited for. */
bool board_start(int argc, char **argv);
/* Nanoseconds, which never go back. */
int64_t board_clock(void);
/* Returns at that time of its clock, when a byte has been heard, or sooner. */
void board_sleep(int64_t until);

/* Reads a channel of those that query.h lists. NAN is no reading. */
double board_sense(uint8_t channel);

/* Sends a byte of a packet for a neighbour, or for all of them. A newline ends the packet. */
#define BOARD_ALL UINT16_MAX
void board_send(uint16_t hop, uint8_t byte);
/* Returns the next byte heard, or -1 if there is none yet. */
int board_hear(void);

/* Only replay.c needs these: the next byte of the recording, or -1 at its end; and that the query is at work. */
int board_replay(void);
void board_busy(bool busy);

#endif
