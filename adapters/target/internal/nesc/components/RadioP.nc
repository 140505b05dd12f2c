module RadioP {
  provides interface Radio;
  uses {
    interface Boot;
    interface SplitControl as Control;
    interface AMSend;
    interface Receive;
  }
}
implementation {
  /* Each packet stands here as its hop, in two bytes, and its line. One that finds no room is lost, and its number tells. */
  uint8_t queue[256], front, back, filling;
  bool begun, dropping, started, sending, midway;
  am_addr_t address;
  message_t message;

  event void Boot.booted() { call Control.start(); }

  task void send() {
    uint8_t most = call AMSend.maxPayloadLength(), n = 0, *payload = call AMSend.getPayload(&message, most);
    if (!started || sending || front == back) return;
    if (!midway) {
      address = queue[front++];
      address |= (am_addr_t)queue[front++] << 8;
    }
    do {
      payload[n] = queue[front++];
      midway = payload[n++] != '\n';
    } while (midway && n < most);
    sending = call AMSend.send(address, &message, n) == SUCCESS;
    if (!sending) post send();
  }

  event void Control.startDone(error_t result) {
    started = result == SUCCESS;
    if (started) post send();
    else call Control.start();
  }

  event void Control.stopDone(error_t result) {}

  void add(uint8_t byte) {
    if ((uint8_t)(filling + 1) == front) dropping = TRUE;
    else queue[filling++] = byte;
  }

  command void Radio.put(uint16_t hop, uint8_t byte) {
    if (!begun) {
      add(hop);
      add(hop >> 8);
    }
    add(byte);
    begun = byte != '\n';
    if (begun) return;
    if (dropping) filling = back;
    back = filling;
    dropping = FALSE;
    post send();
  }

  event void AMSend.sendDone(message_t *sent, error_t result) {
    sending = FALSE;
    post send();
  }

  event message_t *Receive.receive(message_t *received, void *payload, uint8_t n) {
    signal Radio.heard(payload, n);
    return received;
  }
}
