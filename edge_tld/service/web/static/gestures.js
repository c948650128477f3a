// Tells taps, drawn boxes, swipes and pinches apart. Distances are in the screen's CSS pixels.

import { $ } from "./dom.js";

const WOBBLE = 3; // a finger that rests moves this much
const TAP_SLIP = 10; // and one that taps quickly, this much
const QUICK_MS = 300;
const HOLD_MS = 500;
const LEAST_BOX_PIXELS = 4; // of the frame
const STRIP = { length: 30, ratio: 4 };
const FLICK = { length: 60, ratio: 2 };

const middle = (spots) => [0, 1].map((axis) => spots.reduce((sum, spot) => sum + spot[axis], 0) / spots.length);
const spread = ([one, two]) => (two ? Math.max(Math.hypot(one.clientX - two.clientX, one.clientY - two.clientY), 1) : 1);
const sides = (from, to) => [Math.abs(to.clientX - from.clientX), Math.abs(to.clientY - from.clientY)];

export class Gestures {
  #stage;
  #feed;
  #chooser;
  #say;
  #pointers = new Map();
  #pan = null; // where the pointers and the picture were as a pan or pinch began
  #stroke = null; // one pointer, which may choose a target

  constructor(stage, feed, chooser, say) {
    this.#stage = stage;
    this.#feed = feed;
    this.#chooser = chooser;
    this.#say = say;
    const { element } = stage;
    element.onpointerdown = (event) => this.#press(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#lift(event);
    element.onpointercancel = (event) => {
      this.#forget(event);
      this.cancel("The browser interrupted that, so nothing was chosen.");
    };
    element.oncontextmenu = (event) => event.preventDefault();
    element.onwheel = (event) => {
      event.preventDefault();
      stage.move(stage.spotOf(event), stage.spotOf(event), 2 ** (-event.deltaY / (event.ctrlKey ? 70 : 250)));
    };
  }

  cancel(words) {
    if (this.#stroke && words) this.#say(words);
    this.#end();
  }

  #press(event) {
    if (event.isPrimary) this.#pointers.clear();
    this.#stage.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    this.#end();
    this.#pan = null;
    if (this.#pointers.size > 1 || event.button !== 0 || event.shiftKey) return this.#beginPan();
    const picture = this.#feed.isLive ? this.#feed.picture : null;
    this.#stroke = { press: event, start: this.#pixel(event), picture, release: picture && this.#feed.hold() };
    if (picture) this.#chooser.dropNudge();
  }

  #beginPan() {
    this.#pan = { pointers: [...this.#pointers.values()], region: this.#stage.region };
  }

  #forget(event) {
    this.#pointers.delete(event.pointerId);
    if (this.#pan) this.#beginPan(); // the finger that stays goes on panning
  }

  #move(event) {
    if (!this.#pointers.has(event.pointerId)) return;
    this.#pointers.set(event.pointerId, event);
    if (this.#pan) {
      const [before, now] = [this.#pan.pointers, [...this.#pointers.values()]];
      const [from, to] = [before, now].map((events) => middle(events.map((each) => this.#stage.spotOf(each))));
      this.#stage.move(from, to, spread(now) / spread(before), this.#pan.region);
    } else if (this.#stroke) {
      const length = Math.max(...sides(this.#stroke.press, event));
      if (length > TAP_SLIP) this.#stroke.leftAt ??= event.timeStamp;
      if (length > WOBBLE && this.#stroke.picture) this.#stage.mark(this.#box(event));
    }
  }

  #lift(event) {
    this.#move(event);
    this.#forget(event);
    if (!this.#stroke) return;
    const { press, start, picture } = this.#stroke;
    const length = Math.max(...sides(press, event));
    const box = this.#box(event);
    const isTap = length <= (press.pointerType !== "mouse" && this.#isQuick(event) ? TAP_SLIP : WOBBLE);
    this.#stage.mark(null);
    if (this.#isSwipe(event)) {
      this.#swipe(press, event);
    } else if (!picture) {
      this.#say("Nothing was chosen, because there was no live picture.", { bad: true });
    } else if (!isTap && Math.min(box[2], box[3]) >= LEAST_BOX_PIXELS) {
      this.#chooser.choose(picture, { box, fit: true });
    } else if (length > TAP_SLIP) {
      this.#say("That box was too thin, so nothing was chosen.", { bad: true });
    } else if (length > WOBBLE) {
      const point = middle([start, this.#pixel(event)]);
      this.#chooser.choose(picture, { point }, "That was too short for a box, and counted as a tap. Zoom in to draw one.");
    } else {
      this.#chooser.choose(picture, { point: start });
    }
    this.#stroke.release?.();
    this.#stroke = null;
  }

  #isQuick(event) {
    return event.timeStamp - this.#stroke.press.timeStamp < QUICK_MS;
  }

  // People scroll along a line, and start at once.
  #isSwipe(event) {
    const { press, leftAt } = this.#stroke;
    if (press.pointerType === "mouse" || leftAt - press.timeStamp > HOLD_MS) return false;
    const [short, long] = sides(press, event).sort((one, two) => one - two);
    const fits = ({ length, ratio }) => long > length && long > ratio * short;
    return fits(STRIP) || (fits(FLICK) && this.#isQuick(event));
  }

  #swipe(press, lift) {
    if (this.#stage.zoom > 1) this.#stage.move(this.#stage.spotOf(press), this.#stage.spotOf(lift));
    else $("aside").scrollBy({ top: press.clientY - lift.clientY, behavior: "smooth" });
    this.#say("A swipe chooses nothing. To box something long and thin, rest your finger before you drag.");
  }

  #pixel(event) {
    return this.#stage.pixelAt(this.#stage.spotOf(event));
  }

  #box(event) {
    const [[x0, y0], [x1, y1]] = [this.#stroke.start, this.#pixel(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  }

  #end() {
    if (!this.#stroke) return;
    this.#stroke.release?.();
    this.#stroke = null;
    this.#stage.mark(null);
  }
}
