// A colouring splits the rows into `layers`, each `{colour, members}` and, for a class, `name`.

const RAMP_STEPS = 24;

function colouringOf(column, rows) {
  const { colours } = rows.data;
  if (!column) return { layers: [{ colour: colours.plain, members: range(rows.count) }] };
  const shades = column.levels ? classShades(column, colours) : rampShades(column, colours);
  const layers = shades.layers.map((layer) => ({ ...layer, members: [] }));
  const missing = { colour: colours.missing, name: column.gaps ?? "missing", members: [], isMissing: true };
  column.values.forEach((value, row) => (layers[shades.layerOf(value)] ?? missing).members.push(row));
  return { column, ends: shades.ends, layers: [missing, ...layers].filter(({ members }) => members.length) };
}

function classShades(column, colours) {
  const layers = column.levels.map((name, code) => ({ name, colour: colours.classes[code % colours.classes.length] }));
  return { layers, layerOf: (code) => code };
}

/** Steps between the 1st and 99th percentiles, so that one extreme row cannot take all the colour. */
function rampShades(column, colours) {
  const sorted = column.values.filter(Number.isFinite).sort();
  const trim = Math.floor(sorted.length / 100);
  const trimmed = [sorted[trim], sorted.at(-1 - trim)];
  const [low = 0, high = 0] = column.ends ?? (trimmed[0] < trimmed[1] ? trimmed : [sorted[0], sorted.at(-1)]);
  const layerOf = (value) => Math.round((RAMP_STEPS - 1) * Math.min(1, Math.max(0, (value - low) / (high - low || 1))));
  const layers = range(RAMP_STEPS).map((step) => ({ colour: blend(colours.scale, step / (RAMP_STEPS - 1)) }));
  const ends = [
    (sorted[0] < low ? "≤ " : "") + formatNumber(low),
    (sorted.at(-1) > high ? "≥ " : "") + formatNumber(high),
  ];
  return { layers, layerOf, ends: column.endNames ?? ends };
}

function blend(scale, share) {
  const at = Math.min(Math.floor(share * (scale.length - 1)), scale.length - 2);
  const weight = share * (scale.length - 1) - at;
  const channel = (start) => {
    const [from, to] = [scale[at], scale[at + 1]].map((colour) => parseInt(colour.substr(start, 2), 16));
    return Math.round(from + weight * (to - from)).toString(16).padStart(2, "0");
  };
  return `#${[1, 3, 5].map(channel).join("")}`;
}

/** The legend's elements. Clicking a class calls `select` with its rows. */
function legendOf({ column, ends, layers }, colours, select) {
  if (!column) return [];
  const entry = ({ name, colour, members }) =>
    element(
      "button",
      { type: "button", title: `${name}: ${plural(members.length, "row")}`, onclick: () => select(members) },
      element("i", { style: `background: ${themeColour(colour)}` }),
      element("span", {}, name),
    );
  const ramp = element("div", { className: "ramp", style: `background: linear-gradient(90deg, ${colours.scale})` });
  const named = layers.filter(({ name }) => name !== undefined);
  return [
    element("h4", {}, column.name),
    ...(ends ? [ramp, pair(...ends)] : []),
    element("div", { className: "classes" }, named.map(entry)),
  ];
}
