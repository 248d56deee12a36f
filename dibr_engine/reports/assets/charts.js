const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c6d31", "#7b52d1", "#8a9a00"];
const GRAY = "#7d8791";
const tip = document.body.appendChild(element("div", { id: "tip", hidden: "" }));

function colorOf(name) {
  const index = Math.max(data.names.indexOf(name), 0);
  return PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 55% 50%)`;
}

const swatch = (name) => element("span", { class: "swatch", style: `background:${colorOf(name)}` });

function showTip(event, lines) {
  tip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tip.hidden = false;
  const left = event.clientX + 14 + tip.offsetWidth > innerWidth ? event.clientX - 14 - tip.offsetWidth : event.clientX + 14;
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${Math.max(Math.min(event.clientY + 14, innerHeight - tip.offsetHeight), 0)}px`;
}

// Round numbers between two limits, no closer than `least`.
function ticks(low, high, count, least = 0) {
  const rough = Math.max((high - low) / count, least), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999), found = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) found.push(Number((i * step).toPrecision(10)));
  return found;
}

function limits(values, share) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const margin = (high - low) * share || Math.abs(high) * 0.01 || 1;
  return [low - margin, high + margin];
}

// An empty chart with its grid. `x` and `y` take values to the drawing's units, which are about pixels.
function axes(width, height, [x0, x1], [y0, y1], xTicks, xLabel) {
  const box = { left: 46, right: width - 14, top: 8, bottom: height - 36 };
  const x = (value) => box.left + ((value - x0) / (x1 - x0)) * (box.right - box.left);
  const y = (value) => box.bottom - ((value - y0) / (y1 - y0)) * (box.bottom - box.top);
  const text = (across, down, anchor, words) => shape("text", { x: across, y: down, "text-anchor": anchor }, String(words));
  const rule = (x1, x2, y1, y2, more) => shape("line", { x1, x2, y1, y2, stroke: GRAY, "stroke-opacity": 0.25, ...more });
  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 11, fill: GRAY },
    ticks(y0, y1, 5).flatMap((v) => [rule(box.left, box.right, y(v), y(v)), text(box.left - 6, y(v) + 4, "end", v)]),
    xTicks.flatMap(([v, words]) => [rule(x(v), x(v), box.top, box.bottom), text(x(v), box.bottom + 15, "middle", words)]),
    text((box.left + box.right) / 2, height - 4, "middle", xLabel));
  return { svg, box, x, y, text, rule };
}

// The saved file gets the title and the legend that the page shows around the drawing.
function standalone(svg, title, names) {
  const { width, height } = svg.viewBox.baseVal, copy = svg.cloneNode(true);
  copy.setAttribute("viewBox", `0 -20 ${width} ${height + 26 + 15 * names.length}`);
  copy.append(shape("text", { x: 46, y: -4, "font-size": 13, fill: "#000" }, title),
    ...names.map((name, i) => shape("text", { x: 46, y: height + 14 + 15 * i, fill: colorOf(name) }, name)));
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
}

function chart(key, svg, names) {
  const { heading, meaning } = data.figures[key];
  const save = element("a", { href: "#", download: `${key}.svg`, click: () => (save.href = standalone(svg, heading, names)) },
    "Save as SVG");
  return element("figure", { class: "chart", "data-figure": key },
    element("figcaption", {}, element("b", { title: meaning }, heading), save), svg);
}

function curveChart(key, lines, group) {
  const { digits } = data.figures[key], limit = key === "disparity_range" && data.comfort;
  const [first, last] = group.frames, span = first === last ? [first - 1, last + 1] : group.frames;
  const range = limits([...lines.flatMap((line) => line.y), ...(limit ? [limit] : [])], 0.06);
  const marks = first === last ? [first] : ticks(first, last, 5, 1);
  const { svg, box, x, y, text, rule } = axes(400, 220, span, range, marks.map((v) => [v, v]), "Frame");
  const dashed = { "stroke-opacity": 1, "stroke-dasharray": "4 3" };
  svg.append(...group.cuts.map((frame) => rule(x(frame), x(frame), box.top, box.bottom, { ...dashed, class: "cut" })));
  if (limit) svg.append(rule(box.left, box.right, y(limit), y(limit), dashed), text(box.right, y(limit) + 13, "end", "comfort limit"));
  for (const line of lines) {
    const points = line.x.map((frame, i) => `${x(frame).toFixed(1)},${y(line.y[i]).toFixed(1)}`), alone = points.length === 1;
    svg.append(shape("polyline", { points: (alone ? [points, points] : points).join(" "), fill: "none", stroke: colorOf(line.name),
      "stroke-width": alone ? 7 : 1.5, "stroke-linecap": "round", "stroke-linejoin": "round" }));
  }
  const cursor = shape("g");
  build(svg, {
    pointermove(event) {
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()).x;
      const found = lines.map((line) => {
        const i = line.x.reduce((best, frame, j) => (Math.abs(x(frame) - at) < Math.abs(x(line.x[best]) - at) ? j : best), 0);
        return { name: line.name, frame: line.x[i], value: line.y[i] };
      }).sort((a, b) => b.value - a.value);
      cursor.replaceChildren(...found.map((p) => shape("circle", { cx: x(p.frame), cy: y(p.value), r: 3.5, fill: colorOf(p.name) })));
      const frame = found[0].frame, where = (p) => (p.frame === frame ? "" : ` (frame ${p.frame})`);
      showTip(event, [`Frame ${frame}`, ...found.map((p) => [swatch(p.name), `${p.name}: ${p.value.toFixed(digits)}${where(p)}`])]);
    },
    pointerleave() {
      cursor.replaceChildren();
      tip.hidden = true;
    },
  }, [cursor]);
  return chart(key, svg, lines.map((line) => line.name));
}

function showCurves() {
  const hidden = new Set(), legend = element("div", { class: "controls legend" });
  const note = element("p", { class: "note" }), grid = element("div", { class: "charts" });
  let group = data.charts[0];
  function drawCharts() {
    const shown = Object.entries(group.figures).map(([key, lines]) => [key, lines.filter((line) => !hidden.has(line.name))]);
    grid.replaceChildren(...shown.filter(([, lines]) => lines.length).map(([key, lines]) => curveChart(key, lines, group)));
  }
  function toggle(name, button) {
    if (!hidden.delete(name)) hidden.add(name);
    button.setAttribute("aria-pressed", !hidden.has(name));
    drawCharts();
  }
  function choose(index) {
    group = data.charts[index];
    const names = new Set(Object.values(group.figures).flat().map((line) => line.name));
    legend.replaceChildren(...[...names].sort((a, b) => data.names.indexOf(a) - data.names.indexOf(b)).map((name) =>
      element("button", { "aria-pressed": !hidden.has(name), click: (event) => toggle(name, event.currentTarget) }, swatch(name), name)));
    note.textContent = "Point at a curve for its values, and click a name to hide it."
      + (group.stretch > 1 ? ` Each point is the worst of ${group.stretch} frames.` : "")
      + (group.cuts.length ? " Upright dashes are cuts." : "");
    drawCharts();
  }
  choose(0);
  section("curves", data.charts.length > 1 && menu("View", data.charts.map((each) => each.name), 0, choose), legend, note, grid);
}

function speedChart(key) {
  const { digits, factor } = data.figures[key], width = Math.min(Math.max(innerWidth - 24, 340), 760);
  const points = data.means.map((row) => ({ ...row, time: Math.log10(Math.max(row.ms, 0.001)), value: row[key] * factor }));
  const times = points.map((p) => p.time), span = [Math.floor(Math.min(...times)), Math.floor(Math.max(...times)) + 1];
  const decades = ticks(...span, 8, 1).map((power) => [power, power < 3 ? `${Number(`1e${power}`)} ms` : `${10 ** (power - 3)} s`]);
  const { svg, box, x, y, text } = axes(width, 340, span, limits(points.map((p) => p.value), 0.1), decades, "Time to fill one view");
  svg.setAttribute("overflow", "visible");
  const taken = [];
  for (const p of points.sort((a, b) => b.value - a.value)) {
    const across = x(p.time), length = 6.5 * p.filler.length, flip = across + 9 + length > box.right;
    const place = { left: flip ? across - 9 - length : across + 9, down: y(p.value) + 4 };
    place.right = place.left + length;
    while (taken.some((o) => o.left < place.right && place.left < o.right && Math.abs(o.down - place.down) < 12)) place.down += 2;
    taken.push(place);
    const label = text(flip ? place.right : place.left, place.down, flip ? "end" : "start", p.filler);
    svg.append(build(label, { fill: colorOf(p.filler), "font-size": 12 }, []), shape("circle", {
      cx: across, cy: y(p.value), r: 5.5, fill: colorOf(p.filler), pointerleave: () => (tip.hidden = true),
      pointermove: (event) => showTip(event, [p.filler, `${p.value.toFixed(digits)} in ${p.ms.toFixed(1)} ms`]),
    }));
  }
  return chart(key, svg, []);
}

function showSpeed() {
  const differs = (key) => data.means.every((row) => row[key] !== null) && new Set(data.means.map((row) => row[key])).size > 1;
  const keys = Object.keys(data.figures).filter((key) => key !== "ms" && differs(key)), holder = element("div");
  if (!keys.length) return;
  const choose = (index) => holder.replaceChildren(speedChart(keys[index])), first = Math.max(keys.indexOf(data.rankBy), 0);
  choose(first);
  section("speed", element("div", { class: "controls" }, menu("Figure", keys.map((key) => data.figures[key].label), first, choose)), holder);
}

if (data.charts.length) showCurves();
showSpeed();
