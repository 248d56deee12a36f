// A card's panels are the holes and the truth, where it has them, and then the fillers.
// Each has its pictures: the whole view, and then the crops.
const picture = (source, name, attributes = {}) => element("img", { src: source, alt: name, ...attributes });

function outlines(card) {
  const [width, height] = card.size, percent = (part, whole) => `${(100 * part) / whole}%`;
  return card.boxes.map(([x, y, across, down], i) => element("span", { class: "box",
    style: `left:${percent(x, width)};top:${percent(y, height)};width:${percent(across, width)};height:${percent(down, height)}`,
  }, String(i + 1)));
}

function wipe(card, left, right, part) {
  const slider = element("input", { type: "range", min: 0, max: 100, step: 0.5, value: 50, "aria-label": "Wipe",
    input: () => stack.style.setProperty("--at", `${slider.value}%`) });
  const stack = element("div", { class: "wipe" }, picture(right.pictures[part], right.name),
    picture(left.pictures[part], left.name, { class: "over" }), part ? [] : outlines(card), element("span", { class: "bar" }), slider);
  return element("figure", {}, stack, element("figcaption", {}, `Drag to wipe: ${left.name} on the left, ${right.name} on the right`));
}

function errorMap(card, panel, part) {
  return element("figure", { class: "error" }, picture(panel.errors[part], `Error of ${panel.name}`), element("div", { class: "scale" }),
    element("figcaption", {}, `Error of ${panel.name}, from 0 to ${card.largeError} or more`));
}

function viewer(card) {
  const chosen = { left: card.given, right: Math.max(card.given - 1, 0), part: 0 }, pair = element("div", { class: "pair" });
  function draw() {
    const left = card.panels[chosen.left], right = card.panels[chosen.right], scored = [left, right].find((panel) => panel.errors);
    pair.classList.toggle("zoomed", chosen.part > 0);
    pair.replaceChildren(wipe(card, left, right, chosen.part), ...(scored ? [errorMap(card, scored, chosen.part)] : []));
  }
  const chooser = (label, key, texts) => menu(label, texts, chosen[key], (index) => draw((chosen[key] = index)));
  const names = card.panels.map((panel) => panel.name), parts = ["The whole view", ...card.boxes.map((_, i) => `Crop ${i + 1}`)];
  draw();
  return [element("div", { class: "controls" }, chooser("Left", "left", names), chooser("Right", "right", names),
    chooser("Show", "part", parts)), pair];
}

function crops(card) {
  const rows = element("div"), toggle = element("input", { type: "checkbox", change: () => draw() });
  function draw() {
    rows.replaceChildren(...card.boxes.flatMap(([x, y], i) => [
      element("h3", {}, `Crop ${i + 1}, at ${x}, ${y}`),
      element("div", { class: "crops" }, card.panels.map((panel) => element("figure", {},
        picture(((toggle.checked && panel.errors) || panel.pictures)[i + 1], panel.name), element("figcaption", {}, panel.name)))),
    ]));
  }
  draw();
  const scored = card.boxes.length > 0 && card.panels.some((panel) => panel.errors);
  return [element("div", { class: "controls" }, scored && element("label", {}, toggle, " Show the crops' error maps")), rows];
}

function showWorst() {
  const holder = element("div"), mean = data.meanOf > 1 ? `Mean of ${data.meanOf} fillers: ` : "";
  const tabs = data.worst.map((card, i) =>
    element("button", { click: () => choose(i) }, card.title, element("small", {}, mean + card.reasons.join(", "))));
  function choose(index) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", i === index));
    holder.replaceChildren(...viewer(data.worst[index]), ...crops(data.worst[index]));
  }
  choose(0);
  section("worst", element("div", { class: "controls tabs" }, tabs), holder);
}

if (data.worst.length) showWorst();
