// The lines and labels under and over the map's dots, as SVG.

const LABELLED_CLASSES = 30;
const LABELLED_ROWS = 300;
const LONGEST_CLUSTER_LABEL = 26;

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

const segment = ([x1, y1], [x2, y2], kind) => shape("line", { x1, y1, x2, y2, class: kind });

/** About `count` round values between two ends. */
function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((at) => (first + at) * step + 0);
}

function flatGuides(camera, { axisTitles, showsUnits }) {
  if (!showsUnits) return [];
  const [width, height] = camera.size;
  const notation = (value) => (Math.abs(value) >= 1e4 ? "compact" : "standard");
  const label = (value) => value.toLocaleString("en", { notation: notation(value), maximumSignificantDigits: 7 });
  const across = ticks(camera.visible(0), Math.max(4, width / 130)).flatMap((value) => {
    const [x] = camera.place([value, 0]);
    return [segment([x, 0], [x, height], "grid"), shape("text", { x, y: height + 14, class: "middle" }, label(value))];
  });
  across.push(shape("text", { x: width / 2, y: height + 32, class: "middle title" }, axisTitles[0]));
  if (axisTitles.length === 1) return across;
  const up = ticks(camera.visible(1), Math.max(4, height / 100)).flatMap((value) => {
    const [, y] = camera.place([0, value]);
    return [segment([0, y], [width, y], "grid"), shape("text", { x: -6, y: y + 4, class: "end" }, label(value))];
  });
  const turned = { transform: `translate(-44 ${height / 2}) rotate(-90)`, class: "middle title" };
  return [...across, ...up, shape("text", turned, axisTitles[1])];
}

/** The edges of the box around the rows, with the name of each axis on its lowest edge. */
function cubeGuides(camera, { axisTitles }) {
  const corner = (bits) => camera.place(camera.middles.map((middle, at) => middle + camera.spans[at] * (((bits >> at) & 1) - 0.5)));
  return axisTitles.flatMap((title, at) => {
    const edges = range(8).filter((bits) => !((bits >> at) & 1)).map((bits) => [corner(bits), corner(bits | (1 << at))]);
    const middles = edges.map(([from, to]) => [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2]);
    const [x, y] = middles.sort((one, two) => (at === 2 ? one[0] - two[0] : two[1] - one[1]))[0];
    const place = at === 2 ? { x: x - 8, y, class: "end title" } : { x, y: y + 22, class: "middle title" };
    return [...edges.map((edge) => segment(...edge, "edge")), shape("text", place, title)];
  });
}

/** Each class's name with its median point, so that colour is not the only cue. */
function classCentres({ column, layers }, coordinates) {
  if (!column?.levels || layers.length > LABELLED_CLASSES) return [];
  const median = (axis, members) => {
    const stride = Math.ceil(members.length / 500);
    const values = new Float64Array(Math.ceil(members.length / stride)).map((_, at) => axis[members[at * stride]]);
    return values.sort()[values.length >> 1];
  };
  return layers
    .filter(({ isMissing }) => !isMissing)
    .map(({ name, members }) => ({ name: shorten(name, 18), kind: "of-class", point: coordinates.map((axis) => median(axis, members)) }));
}

/** A cluster goes by its number and first marker or, where names would collide, its number alone. */
function clusterCentres(colouring, coordinates) {
  return classCentres(colouring, coordinates).map((centre, at) => {
    const [lead] = colouring.layers[at].name.split(", ");
    const [brief] = lead.split(":");
    return { ...centre, name: lead.length <= LONGEST_CLUSTER_LABEL ? lead : brief, brief };
  });
}

/** In a small table with ids, each row's name and point. */
function rowCentres(rows) {
  if (!rows.id || rows.count > LABELLED_ROWS) return [];
  const point = (row) => rows.coordinates.map((axis) => axis[row]);
  return range(rows.count).map((row) => ({ name: shorten(rows.name(row), 18), kind: "of-row", point: point(row) }));
}

/** Those of the centres whose names would not cover one another, each with its `x` and `y`. */
function legibleCentres(centres, camera) {
  const shown = [];
  for (const centre of centres) {
    const [x, y] = camera.place(centre.point.slice(0, camera.axes.length));
    const reach = (other) => 6 + 4.5 * (centre.name + other.name).length;
    const covers = (other) => Math.abs(other.x - x) < reach(other) && Math.abs(other.y - y) < 20;
    if (!shown.some(covers)) shown.push({ ...centre, x, y });
  }
  if (shown.length === centres.length || !centres[0].brief) return shown;
  return legibleCentres(centres.map(({ brief, ...centre }) => ({ ...centre, name: brief })), camera);
}
