// Runs a sketch on a computer. Each line of input is a time in milliseconds and the bytes that arrive then, in hex.
// Each line of output is the LED and the sketch's report after a turn of its loop.
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LED_BUILTIN, OUTPUT };
static uint32_t now;
static bool led;
uint32_t millis() { return now; }
void pinMode(int, int) {}
void digitalWrite(int, bool level) { led = level; }

struct {
  const char *hex;
  void begin(long) {}
  bool available() { return *hex; }
  int read() {
    const char pair[] = {hex[0], hex[1], '\0'};
    hex += 2;
    return strtol(pair, NULL, 16);
  }
} Serial;

#include "sketch.ino"

int main() {
  static char input[8192];
  setup();
  while (scanf("%u %8191s", &now, input) == 2) {
    Serial.hex = input + strlen("0x");
    loop();
    printf("%d", led);
    for (uint16_t field : report) printf(" %u", field);
    printf("\n");
  }
}
