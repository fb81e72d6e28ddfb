// The names on the map. A label is `{name, row, members}`: it stands at `row`, for its `members`.

const LABELLED_CLASSES = 30;
const LABELLED_CLUSTERS = 60;
const LABELLED_ROWS = 300;
const COVER_CELL = 3;
// A label that hides this share of a class is as bad as one that stands this many pixels away.
const [HIDDEN_SHARE, DISTANCE] = [0.1, 40];
// A class's name goes this many pixels farther to hide no row at all.
const CLEAR_DETOUR = 40;
const GREY_WEIGHT = 0.2;
const CLASS_GAPS = [8, 16, 26, 38, 54, 74];
const DIRECTIONS = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.8, -0.8], [-0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]];

/** The member in the class's thickest part. Its mean could lie between two islands. */
function centralRow(members, { axes, spans }) {
  const stride = Math.ceil(members.length / 120);
  const some = members.filter((_, at) => at % stride === 0);
  const distance = (one, two) => axes.reduce((sum, axis, at) => sum + ((axis[one] - axis[two]) / spans[at]) ** 2, 0);
  const reaches = some.map((row) => Float64Array.from(some, (other) => distance(row, other)).sort()[some.length >> 1]);
  return some[reaches.indexOf(Math.min(...reaches))];
}

/** Each class's name, so that colour is not the only cue. A cluster can go by its number alone. */
function labelsOfClasses({ column, layers }, rows, camera) {
  const isClusters = column === rows.clusters;
  const named = layers.filter(({ isMissing }) => !isMissing);
  if (!column?.levels || named.length > (isClusters ? LABELLED_CLUSTERS : LABELLED_CLASSES)) return [];
  return named.map(({ name, members }) => ({
    name: isClusters ? name.split(", ")[0] : name,
    brief: isClusters ? name.split(":")[0] : undefined,
    row: centralRow(members, camera),
    members,
  }));
}

const rowLabel = (rows) => (row) => ({ name: rows.name(row), row });

/** A function that tells how much lies within a box, where each named class weighs 1, or else each row. */
function coverage(map) {
  const { camera, colouring, layerOfRow, classLabels } = map;
  const lit = map.litRows();
  const weight = (row) => (classLabels.length ? 1 / colouring.layers[layerOfRow[row]].members.length : lit[row] || GREY_WEIGHT);
  const [width, height] = camera.size.map((side) => Math.ceil(side / COVER_CELL) + 2);
  const sums = new Float64Array(width * height);
  camera.xs.forEach((x, row) => {
    if (!camera.shows(x, camera.ys[row])) return;
    const cell = (Math.floor(camera.ys[row] / COVER_CELL) + 1) * width + Math.floor(x / COVER_CELL) + 1;
    sums[cell] += weight(row);
  });
  // A summed-area table gives any box's sum from its four corners.
  for (let at = width; at < sums.length; at++) if (at % width) sums[at] += sums[at - 1] + sums[at - width] - sums[at - width - 1];
  const upTo = (x, y) => sums[clamp(Math.round(y / COVER_CELL), 0, height - 1) * width + clamp(Math.round(x / COVER_CELL), 0, width - 1)];
  return ({ x, y, halfWidth, halfHeight }, pad) => {
    const [across, down] = [halfWidth + pad, halfHeight + pad];
    return upTo(x + across, y + down) - upTo(x - across, y + down) - upTo(x + across, y - down) + upTo(x - across, y - down);
  };
}

const overlap = (one, two) => Math.abs(one.x - two.x) < one.halfWidth + two.halfWidth && Math.abs(one.y - two.y) < one.halfHeight + two.halfHeight;

/** The labels that find a free place within the frame, earlier ones first, each with its box. */
function placeLabels(labels, map) {
  const { camera } = map;
  const [width, height] = camera.size;
  const inView = labels.filter(({ row }) => camera.shows(camera.xs[row], camera.ys[row]));
  if (!inView.length) return [];
  const [covered, radius] = [coverage(map), map.dotSize() / 2];
  const names = shortenApart(inView.map(({ name }) => name), clamp(Math.round(width / 20), 18, 40));
  const placed = [];
  inView.forEach((label, at) => {
    const [size, weight] = label.members ? [width < 500 ? 12 : 14, 700] : [11, label.isFocus ? 700 : 400];
    const anchor = [camera.xs[label.row], camera.ys[label.row]];
    const bestPlace = (text) => {
      const [halfWidth, halfHeight] = [textWidth(text, size, weight) / 2 + 3, size / 2 + 2];
      const box = (gap, [across, down]) => {
        const x = clamp(anchor[0] + across * gap + Math.sign(across) * halfWidth, halfWidth, width - halfWidth);
        const y = clamp(anchor[1] + down * gap + Math.sign(down) * halfHeight, halfHeight, height - halfHeight);
        return { x, y, halfWidth, halfHeight, gap, text };
      };
      const gaps = label.members ? CLASS_GAPS : [label.isFocus ? 13 : radius + 1];
      const around = gaps.flatMap((gap) => DIRECTIONS.slice(0, label.members ? 8 : 4).map((direction) => box(gap, direction)));
      const free = [...(label.members ? [box(0, [0, 0])] : []), ...around].filter((one) => !placed.some((other) => overlap(one, other)));
      // A long name that reaches to one side would seem to belong to the class over there.
      const distance = (one) => one.gap + (label.members ? Math.abs(one.x - anchor[0]) / 2 : 0);
      const costs = free.map((one) => {
        const hidden = covered(one, label.members ? radius : radius / 2);
        return hidden / HIDDEN_SHARE + (distance(one) + (label.members && hidden > 1e-9 ? CLEAR_DETOUR : 0)) / DISTANCE;
      });
      return { box: free[costs.indexOf(Math.min(...costs))], cost: Math.min(...costs) };
    };
    let best = bestPlace(names[at]);
    if (label.brief && best.cost > 5) best = bestPlace(label.brief);
    // Most rows go unnamed rather than hide another.
    const isWorthIt = label.members || label.isFocus || best.cost < 1 / HIDDEN_SHARE;
    if (best.box && isWorthIt) placed.push({ ...label, ...best.box, anchor, size, weight });
  });
  return placed;
}

/** A label's text and, if it stands away from its class, a line to it. */
function labelShapes({ text, x, y, halfWidth, halfHeight, gap, anchor, size, weight, isDimmed }) {
  const edge = [clamp(anchor[0], x - halfWidth, x + halfWidth), clamp(anchor[1], y - halfHeight, y + halfHeight)];
  const style = { class: `middle name${isDimmed ? " dimmed" : ""}`, "font-size": size, "font-weight": weight };
  return [...(gap > CLASS_GAPS[1] ? [segment(anchor, edge, "leader")] : []), shape("text", { x, y: y + 0.35 * size, ...style }, text)];
}
