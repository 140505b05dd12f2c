# make mica2 install,{{.Node}}
COMPONENT = QueryAppC
CFLAGS += -std=gnu99
LDFLAGS += query.c values.c radio.c -lm
include $(MAKERULES)
