// Light and dark. Figures are described in light colours and translated when drawn.

const root = document.documentElement;
// The theme to return to, while the page is being printed.
let screenTheme = null;
const isPrinting = () => screenTheme !== null;

function setTheme(dark) {
  root.dataset.theme = dark ? "dark" : "light";
  document.dispatchEvent(new Event("themechange"));
}

function followTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  setTheme(preference.matches);
  preference.addEventListener("change", () => setTheme(preference.matches));
  byId("theme").onclick = () => setTheme(root.dataset.theme !== "dark");
  // Paper is light. Every figure redraws itself on the change, before the pages are laid out.
  addEventListener("beforeprint", () => {
    screenTheme ??= root.dataset.theme;
    setTheme(false);
  });
  addEventListener("afterprint", () => {
    const dark = (screenTheme ?? root.dataset.theme) === "dark";
    screenTheme = null;
    setTheme(dark);
  });
}

/** This theme's version of `#rrggbb`, or of `#rrggbbaa` with its opacity. */
function themeColour(colour) {
  const dark = root.dataset.theme === "dark" && REPORT.dark[colour.slice(0, 7)];
  return dark ? dark + colour.slice(7) : colour;
}

/** A copy of a part of a figure, in this theme's colours. A label that spells a colour stays. */
function themed(part, key = "") {
  if (typeof part === "string") return /color/.test(key) && part[0] === "#" ? themeColour(part) : part;
  if (Array.isArray(part)) return part.map((item) => themed(item, key));
  if (part?.constructor !== Object) return part;
  return Object.fromEntries(Object.entries(part).map(([name, value]) => [name, themed(value, name)]));
}
