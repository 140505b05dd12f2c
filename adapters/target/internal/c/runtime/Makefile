# make BOARD=atmega128, or BOARD=posix, builds mote.elf.
# With MAIN=replay it takes recorded readings in place of its sensors'.
BOARD ?= posix
MAIN ?= sample

ifeq ($(BOARD),atmega128)
CC = avr-gcc
# Tables of constants would take RAM.
BOARD_FLAGS = -mmcu=atmega128 -Os -mcall-prologues -fno-tree-switch-conversion -ffunction-sections -fdata-sections -Wl,--gc-sections
else
BOARD_FLAGS = -O2 -ffp-contract=off
endif

.PHONY: mote.elf
mote.elf:
	$(CC) -std=c99 -Wall -Werror $(BOARD_FLAGS) $(CFLAGS) -o $@ query.c values.c radio.c $(MAIN).c board_$(BOARD).c -lm
