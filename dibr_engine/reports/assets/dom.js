"use strict";
// Names come from users, so they enter the page as text nodes and attributes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const element = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function menu(label, texts, chosen, changed) {
  const select = element("select", { "aria-label": label, change: () => changed(select.selectedIndex) },
    texts.map((text) => element("option", {}, text)));
  select.selectedIndex = chosen;
  return element("label", {}, `${label} `, select);
}

function section(id, ...children) {
  const node = document.getElementById(id);
  node.hidden = false;
  node.append(...children.filter(Boolean));
}
