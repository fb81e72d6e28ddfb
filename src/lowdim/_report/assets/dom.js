"use strict";
// Small tools. Users' text enters the page only through `element`, `shape` and `literal`.

const byId = (id) => document.getElementById(id);

/** An element with these properties. String children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

function pair(name, value) {
  return element("span", { className: "pair" }, element("span", { title: name }, name), element("span", {}, value));
}

function shorten(text, width) {
  const letters = Array.from(text);
  return letters.length > width ? `${letters.slice(0, width - 1).join("")}…` : text;
}

/** A label that Plotly shows as it is. */
const literal = (text, width) => shorten(text, width).replace(/[&<>{$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

function formatNumber(value) {
  if (Number.isNaN(value)) return "missing";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return value.toLocaleString("en", size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}

const plural = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

const range = (count) => Array.from({ length: count }, (_, position) => position);

function download(name, address) {
  element("a", { download: name, href: address }).click();
}

/** A function that runs `work` on its first call and repeats that result afterwards. */
function once(work) {
  let result;
  return () => (result ??= work());
}
