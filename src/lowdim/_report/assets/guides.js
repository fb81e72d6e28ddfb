// The grid and the axes under the map's dots, as SVG.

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
  const label = (value) => value.toLocaleString("en", { notation: notation(value), maximumSignificantDigits: 10 });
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
    const half = textWidth(title, 12) / 2;
    const [width, height] = camera.size;
    // The upright axis has its name along it, where a phone has room for it.
    const place =
      at === 2
        ? { transform: `translate(${clamp(x - 8, 14, width)} ${clamp(y, half, height - half)}) rotate(-90)` }
        : { x: clamp(x, half + 4, width - half - 4), y: clamp(y + 22, 14, height - 6) };
    const name = camera.shows(x, y) ? [shape("text", { ...place, class: "middle title" }, title)] : [];
    return [...edges.map((edge) => segment(...edge, "edge")), ...name];
  });
}
