// The picture, its box, and the gestures that choose a target on it.

const STALE_MS = 1000;
const TAP_MS = 400;
const TAP_PIXELS = 10;

const clamp = (value) => Math.min(Math.max(value, 0), 1);

function place(element, box) {
  element.hidden = !box;
  if (box) {
    const [left, top, width, height] = box.map((fraction) => `${100 * fraction}%`);
    Object.assign(element.style, { left, top, width, height });
  }
}

export class Stage {
  picture = null; // what is on show; null without a connection
  #element;
  #choose;
  #gesture = null;

  constructor(element, choose) {
    this.#element = element;
    this.#choose = choose;
    element.onpointerdown = (event) => this.#press(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#release(event);
    element.onpointercancel = () => this.#endGesture();
    element.oncontextmenu = (event) => event.preventDefault();
    addEventListener("keydown", (event) => event.key === "Escape" && this.#endGesture());
  }

  get age() {
    return performance.now() - (this.picture?.capturedAt ?? -Infinity);
  }

  get stale() {
    return this.age > STALE_MS;
  }

  get #live() {
    return !this.stale && Boolean(this.picture.bitmap);
  }

  show(picture) {
    this.picture = picture;
    if (picture?.bitmap) {
      const { bitmap, box, frame_size: size } = picture;
      const canvas = Object.assign(this.#part("canvas"), { width: bitmap.width, height: bitmap.height });
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      bitmap.close();
      this.#element.style.setProperty("--aspect", size[0] / size[1]);
      place(this.#part("#box"), box?.map((pixels, index) => pixels / size[index % 2]));
    }
  }

  refresh() {
    this.#element.classList.toggle("live", this.#live);
    if (!this.#live) this.#endGesture();
  }

  #part(selector) {
    return this.#element.querySelector(selector);
  }

  #fractions(event) {
    const { left, top, width, height } = this.#element.getBoundingClientRect();
    return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
  }

  #press(event) {
    // A second finger is a pinch or a palm, and no choice of target.
    if (!event.isPrimary || event.button !== 0 || !this.#live) return this.#endGesture();
    this.#element.setPointerCapture(event.pointerId);
    this.#gesture = { press: event, pressedOn: this.picture, start: this.#fractions(event), box: null };
  }

  #move(event) {
    const gesture = this.#gesture;
    if (!gesture) return;
    const { press, start: [x0, y0] } = gesture;
    if (gesture.box || Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > TAP_PIXELS) {
      const [x1, y1] = this.#fractions(event);
      gesture.box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
      place(this.#part("#drawn"), gesture.box);
    }
  }

  // A tap aims at what was under the finger as it landed. A drag or a long press aims at what is there as it lifts.
  #release(event) {
    this.#move(event);
    if (this.#gesture && this.#live) {
      const { box, start, press, pressedOn } = this.#gesture;
      const { seen_at } = !box && event.timeStamp - press.timeStamp < TAP_MS ? pressedOn : this.picture;
      this.#choose(box ? { command: "select", box, seen_at } : { command: "point", point: start, seen_at });
    }
    this.#endGesture();
  }

  #endGesture() {
    this.#gesture = null;
    place(this.#part("#drawn"), null);
  }
}
