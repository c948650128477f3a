// Keeps a camera on a pan-tilt pair of servos pointed at the target. docs/programs.md has the wiring.
#include <Servo.h>

const float GAIN = 2.0;                       // degrees a second for each degree off centre
const float PAN_SENSE = -1, TILT_SENSE = 1;  // change a sign if that servo turns away from the target

Servo panServo, tiltServo;
float pan = 90, tilt = 90;  // degrees
uint32_t heardAt;
char line[64];
uint8_t length;

void turn(Servo &servo, float &angle, float step) {
  angle = constrain(angle + step, 10, 170);
  servo.writeMicroseconds(544 + angle * (2400 - 544) / 180);
}

// The servos move only here, so a loss or a silent link leaves them where they are.
void readLine() {
  char *star = strchr(line, '*');
  if (strncmp(line, "$PTLDA,", 7) != 0 || !star || !isxdigit(star[1]) || !isxdigit(star[2])) return;
  uint8_t sum = 0;
  for (char *c = line + 1; c < star; c++) sum ^= *c;
  if (sum != strtoul(star + 1, NULL, 16)) return;

  float seconds = min(millis() - heardAt, 100UL) / 1000.0;
  heardAt = millis();
  long right, down;
  if (sscanf(line, "$PTLDA,%*u,%ld,%ld,", &right, &down) != 2) return;  // empty unless tracking
  turn(panServo, pan, PAN_SENSE * GAIN * seconds * right / 100);
  turn(tiltServo, tilt, TILT_SENSE * GAIN * seconds * down / 100);
}

void setup() {
  Serial.begin(57600);
  panServo.attach(9);
  tiltServo.attach(10);
}

void loop() {  // never delay() here
  while (Serial.available()) {
    char c = Serial.read();
    if (c == '$') length = 0;
    if (c == '\n') {
      line[length] = '\0';
      readLine();
      length = 0;
    } else if (length < sizeof line - 1) {
      line[length++] = c;
    }
  }
}
