// The health figures and faults. Names and messages come from users and devices, so they are set only as text.

const figure = (value, unit, digits = 0) => (value == null ? "–" : `${value.toFixed(digits)} ${unit}`);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// `status` is null without a connection: old figures must not pass for current ones.
export function showHealth(status, pictureDelay) {
  const figures = {
    "Frame rate": figure(status?.fps, "fps"),
    "Box latency": figure(status?.latency_ms?.median, "ms", 1),
    "Picture delay": figure(pictureDelay, "ms"),
    Processor: figure(status?.cpu_percent, "%"),
    Memory: figure(status?.memory_mb, "MB"),
    Temperature: figure(status?.temperature_c, "°C"),
  };
  const faults = [
    ["Camera", status?.source_fault],
    ["Board", status?.throttling?.now.join(", ")],
    ...(status?.links ?? []).map(({ name, fault }) => [name, fault]),
  ].filter(([, fault]) => fault);
  const tile = ([name, text]) => element("div", element("dt", name), element("dd", text));
  document.querySelector("#figures").replaceChildren(...Object.entries(figures).map(tile));
  document.querySelector("#faults").replaceChildren(...faults.map((fault) => element("li", fault.join(": "))));
}
