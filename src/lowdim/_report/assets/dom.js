"use strict";
// Small tools. Users' text enters the page only through `element` and `shape`.

const byId = (id) => document.getElementById(id);

/** An element with these properties. String children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const pair = (name, value) => element("span", { className: "pair" }, element("span", {}, name), element("span", {}, value));

const oneLine = (text) => Array.from(text.trim().replace(/\s+/g, " "));

/** The start of a passage, in at most `width` characters. */
function opening(text, width) {
  const letters = oneLine(text.slice(0, 4 * width));
  return letters.length > width ? `${letters.slice(0, width - 1).join("")}…` : letters.join("");
}

/** A name in at most `width` characters. Long names often differ at the end, so it stays. */
function shorten(name, width) {
  const [letters, tail] = [oneLine(name), Math.floor(width / 3)];
  return (letters.length > width ? [...letters.slice(0, width - tail - 1), "…", ...letters.slice(-tail)] : letters).join("");
}

/** Shortened names. Those that would become identical show the part in which they differ. */
function shortenApart(names, width) {
  const short = names.map((name) => shorten(name, width));
  for (const alike of Map.groupBy(range(names.length), (at) => short[at]).values()) {
    const texts = alike.map((at) => oneLine(names[at]));
    let start = texts[0].findIndex((letter, at) => texts.some((text) => text[at] !== letter));
    if (start < 0) continue;
    start = Math.max(0, start - Math.floor(width / 3));
    alike.forEach((at, place) => (short[at] = opening((start ? "…" : "") + texts[place].slice(start).join(""), width)));
  }
  return short;
}

const ruler = document.createElement("canvas").getContext("2d");

/** In pixels, in the page's own font. */
function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

/** At least so many significant digits. Four figures go without a comma, as they are often a year. */
function formatNumber(value, digits = 7) {
  if (Number.isNaN(value)) return "missing";
  const size = Math.abs(value);
  if (size === Infinity) return String(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  const maximumSignificantDigits = Math.max(digits, Math.ceil(Math.log10(size + 1)) || 1);
  return (value + 0).toLocaleString("en", { maximumSignificantDigits, useGrouping: "min2" });
}

/** Two numbers, with digits enough to show their difference. */
function formatApart(one, two) {
  const lead = Math.log10(Math.max(Math.abs(one), Math.abs(two)) / Math.abs(one - two));
  return [one, two].map((value) => formatNumber(value, clamp(Math.ceil(lead || 0) + 2, 3, 15)));
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const range = (count) => Array.from({ length: count }, (_, position) => position);

function download(name, address) {
  element("a", { download: name, href: address }).click();
}

/** A function that runs `work` on its first call and repeats that result afterwards. */
function once(work) {
  let result;
  return () => (result ??= work());
}
