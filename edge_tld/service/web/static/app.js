// The connection to the service, and the controls around the picture.

import { showHealth } from "./health.js";
import { Stage } from "./stage.js";

const WRONG_TOKEN = 1008;
const SILENCE_MS = 5000;
const RETRY_MS = 1000;
const MESSAGE_MS = 6000;
const STATES = {
  tracking: "Tracking",
  coasting: "Coasting",
  lost: "Lost, searching",
  idle: "No target",
  "no-video": "No video",
  stale: "Not live",
  connecting: "Connecting",
  offline: "Offline",
};
const DONE = { select: "Target chosen.", point: "Target chosen.", stop: "Stopped.", save: "Target saved." };

const $ = (selector) => document.querySelector(selector);
const hint = $("#message").textContent;
const stage = new Stage($("#stage"), order);

let socket = null;
let trouble = null; // why the last connection ended
let heardAt = 0;
let askedAt = 0;
let unanswered = 0;
let retryTimer, messageTimer;

function connect() {
  disconnect();
  if (document.hidden) return; // a phone in a pocket costs the board nothing
  const opened = (socket = new WebSocket(new URL("live", location.href.replace("http", "ws"))));
  heardAt = performance.now();
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    socket.send(JSON.stringify({ token: sessionStorage.token ?? "" }));
    askForPicture();
  };
  socket.onmessage = async ({ data }) => {
    heardAt = performance.now();
    trouble = null;
    showLogin(false);
    if (typeof data === "string") return receive(JSON.parse(data));
    const picture = await decode(new Uint8Array(data));
    if (socket !== opened) return;
    stage.show(picture);
    askForPicture();
    render();
  };
  socket.onclose = ({ code, reason }) => (code === WRONG_TOKEN ? askForToken() : reconnect(reason));
}

function disconnect() {
  clearTimeout(retryTimer);
  if (socket) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
  if (unanswered) say("The connection broke before an answer came.", true);
  socket = null;
  unanswered = 0;
  stage.show(null);
  showHealth(null);
  render();
}

function reconnect(reason) {
  trouble = reason || "No connection. Trying again…";
  disconnect();
  retryTimer = setTimeout(connect, RETRY_MS);
}

function askForToken() {
  disconnect();
  $("#login-error").textContent = sessionStorage.token ? "That token is wrong." : "";
  showLogin(true);
  $("#token").focus();
}

function showLogin(shown) {
  $("#login").hidden = !shown;
  $("main").hidden = shown;
}

function askForPicture() {
  askedAt = performance.now();
  socket.send(JSON.stringify({ command: "next" }));
}

// A line of JSON, then a JPEG unless there is no video.
async function decode(bytes) {
  const end = bytes.indexOf("\n".charCodeAt(0));
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const jpeg = new Blob([bytes.subarray(end + 1)], { type: "image/jpeg" });
  const capturedAt = askedAt + header.captured_after_ms;
  return { ...header, capturedAt, bitmap: jpeg.size ? await createImageBitmap(jpeg) : null };
}

function receive({ status, command, error }) {
  if (status) return showHealth(status, stage.picture && stage.age);
  unanswered -= 1;
  say(error ? `Refused: ${error}` : DONE[command], Boolean(error));
}

function order(message) {
  socket.send(JSON.stringify(message));
  unanswered += 1;
  say("Sending…");
  clearTimeout(messageTimer);
}

function say(text, bad = false) {
  $("#message").textContent = text;
  $("#message").classList.toggle("bad", bad);
  clearTimeout(messageTimer);
  if (text !== hint) messageTimer = setTimeout(() => say(hint), MESSAGE_MS);
}

function currentState() {
  if (!stage.picture) return trouble ? "offline" : "connecting";
  return stage.stale ? "stale" : stage.picture.state;
}

function render() {
  stage.refresh();
  const state = currentState();
  if (document.body.dataset.state !== state) {
    document.body.dataset.state = state;
    $("#state").textContent = STATES[state];
  }
  $("#confidence").textContent = state === "tracking" ? `${Math.round(100 * stage.picture.confidence)}%` : "";
  const stale = state === "stale" && `Not live: ${(stage.age / 1000).toFixed(0)} s old`;
  $("#cover").textContent = stale || trouble || STATES[state];
  // Stopping must work when the picture does not.
  const open = socket?.readyState === WebSocket.OPEN;
  $("#stop").disabled = !open;
  $("#save button").disabled = !open || state === "idle";
}

// The token comes after "#", which a browser never sends, and is then taken off the screen.
function start() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    sessionStorage.token = new URLSearchParams(`token=${token.replace(/[+&]/g, encodeURIComponent)}`).get("token");
    history.replaceState(null, "", location.pathname);
  }
  connect();
}

$("#stop").onclick = () => order({ command: "stop" });
$("#save").onsubmit = (event) => {
  event.preventDefault();
  order({ command: "save", name: $("#name").value.trim() || null });
};
$("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("#token").value.trim();
  connect();
};
addEventListener("hashchange", start);
document.addEventListener("visibilitychange", connect);
setInterval(() => (socket && performance.now() - heardAt > SILENCE_MS ? reconnect() : render()), 100);
start();
