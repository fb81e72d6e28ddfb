// A colouring splits the rows into `layers`, each `{colour, members}` and, for a class, `name`.

const RAMP_STEPS = 33;
const LONGEST_CLASS = 70;
// A longer legend may have to be scrolled, so it gives its length.
const FEW_CLASSES = 12;

function colouringOf(column, rows) {
  const { colours } = rows.data;
  if (!column) return { layers: [{ colour: colours.plain, members: range(rows.count) }] };
  const shades = column.levels ? classShades(column, colours) : rampShades(column);
  const layers = shades.layers.map((layer) => ({ ...layer, members: [] }));
  const missing = { colour: colours.missing, name: column.gaps ?? "missing", members: [], isMissing: true };
  column.values.forEach((value, row) => (layers[shades.layerOf(value)] ?? missing).members.push(row));
  const kind = column.scale?.kind ?? "linear";
  const title = shorten(column.name, LONGEST_CLASS) + (kind === "linear" ? "" : ` (${kind} scale)`);
  return { column, title, ticks: shades.ticks, layers: [...layers, missing].filter(({ members }) => members.length) };
}

function classShades(column, colours) {
  const layers = column.levels.map((name, code) => ({ name, colour: colours.classes[code % colours.classes.length] }));
  return { layers, layerOf: (code) => code };
}

/** The scale was chosen in plot/_colours.py. Its knots lie at equal steps along the ramp. */
function rampShades({ scale, format }) {
  const warp = scale.kind === "log" ? Math.log : Number;
  const knots = scale.knots.map(warp);
  const layerOf = (value) => {
    if (Number.isNaN(value)) return -1;
    const warped = warp(clamp(value, scale.knots[0], scale.knots.at(-1)));
    const next = knots.findIndex((knot) => knot >= warped);
    const place = next < 1 ? 0 : (next - (knots[next] - warped) / (knots[next] - knots[next - 1])) / (knots.length - 1);
    return Math.round((RAMP_STEPS - 1) * place);
  };
  const layers = range(RAMP_STEPS).map((step) => ({ place: step / (RAMP_STEPS - 1) }));
  return { layers, layerOf, ticks: rampTicks(scale, format) };
}

/** Labels for both ends and the middle, each with its place from 0 to 1. */
function rampTicks({ knots, least, most }, format) {
  const shown = [...new Set([0, knots.length >> 1, knots.length - 1])];
  const written = (digits) =>
    shown.map((at) => {
      const isLarge = Math.abs(knots[at]) >= 1e6 && Math.abs(knots[at]) < 1e15;
      const compact = () => knots[at].toLocaleString("en", { notation: "compact", maximumSignificantDigits: digits });
      return format?.(knots[at]) ?? (isLarge ? compact() : formatNumber(knots[at], digits));
    });
  const labels = written(range(13).find((more) => new Set(written(3 + more)).size === shown.length) + 3 || 3);
  if (least < knots[0]) labels[0] = `≤ ${labels[0]}`;
  if (most > knots.at(-1)) labels[labels.length - 1] = `≥ ${labels.at(-1)}`;
  return shown.map((at, tick) => ({ place: at / (knots.length - 1 || 1), label: labels[tick] }));
}

/** In the present theme. */
const layerColour = ({ colour, place }, colours) => (colour ? themeColour(colour) : blend(colours.scale.map(themeColour), place));

function blend(scale, share) {
  const at = Math.min(Math.floor(share * (scale.length - 1)), scale.length - 2);
  const weight = share * (scale.length - 1) - at;
  const channel = (start) => {
    const [from, to] = [scale[at], scale[at + 1]].map((colour) => parseInt(colour.substr(start, 2), 16));
    return Math.round(from + weight * (to - from)).toString(16).padStart(2, "0");
  };
  return `#${[1, 3, 5].map(channel).join("")}`;
}

/** The layers that a legend lists, each with its `label`. */
function legendEntries({ layers }, width = LONGEST_CLASS) {
  const named = layers.filter(({ name }) => name !== undefined);
  return shortenApart(named.map(({ name }) => name), width).map((label, at) => ({ label, layer: named[at] }));
}

/** The legend's elements. Clicking a class calls `select` with its layer. */
function legendOf(colouring, colours, select) {
  if (!colouring.column) return [];
  const entry = ({ label, layer }) =>
    element(
      "button",
      { type: "button", layer, title: `${layer.name}: ${plural(layer.members.length, "row")}`, onclick: () => select(layer) },
      element("i", { className: layer.isMissing ? "missing" : "", style: `--swatch: ${themeColour(layer.colour)}` }),
      element("span", {}, label),
    );
  const classes = colouring.layers.filter(({ name, isMissing }) => name !== undefined && !isMissing).length;
  const tick = ({ place, label }) => element("span", { style: `left: ${100 * place}%; translate: ${-100 * place}%` }, label);
  const ramp = element("div", { className: "ramp", style: `background: linear-gradient(90deg, ${colours.scale.map(themeColour)})` });
  return [
    element("h4", {}, colouring.title),
    ...(classes > FEW_CLASSES ? [element("small", {}, `${classes} classes, the largest first`)] : []),
    ...(colouring.ticks ? [ramp, element("div", { className: "ticks" }, colouring.ticks.map(tick))] : []),
    element("div", { className: "classes" }, legendEntries(colouring).map(entry)),
  ];
}
