// A copy of the map as the screen shows it, with a title and a legend, to download or to print.

// Beyond this many dots the copy holds them as one picture, as drawing programs would choke.
const VECTOR_DOTS = 20000;
const COPY_SCALE = 3;
const COPY_MARGIN = 16;
const LEGEND_CLASSES = 60;
const LEGEND_LINE = 20;
const COPIED_STYLES = ["fill", "stroke", "stroke-width", "stroke-opacity", "stroke-linejoin", "font-size", "font-weight", "text-anchor"];

/** An SVG element in the light theme. `embed` turns a canvas of many dots into an element. */
function mapCopy(map, embed) {
  const { theme } = document.documentElement.dataset;
  document.documentElement.dataset.theme = "light";
  const { frameBox, camera, focus, rows } = map;
  const { title, colours, isSample } = rows.data;
  const { width, height, left, top } = frameBox;
  const caption = [isSample && `A sample of ${plural(rows.count, "row")}.`, focus && `Selected: ${focus.title}.`].filter(Boolean);
  const words = (line, at) => shape("text", { x: COPY_MARGIN, y: 46 + 16 * at, "font-size": 12 }, shorten(line, Math.floor(width / 7)));
  const head = 38 + 16 * caption.length;
  const legend = legendCopy(map, width - 2 * COPY_MARGIN);
  const size = { width, height: head + height + legend.height + COPY_MARGIN };
  const inner = { x: left, y: top, width: camera.size[0], height: camera.size[1] };
  const copy = shape(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, fill: colours.ink, "font-family": getComputedStyle(document.body).fontFamily },
    shape("rect", { ...size, fill: colours.paper }),
    shape("text", { x: COPY_MARGIN, y: 27, "font-size": 16, "font-weight": 600 }, title),
    ...caption.map(words),
    shape(
      "svg",
      { y: head, width, height },
      shape("g", { transform: `translate(${left} ${top})` }, ...styledCopies(byId("under"))),
      shape("svg", inner, dotsCopy(map, embed), ...styledCopies(byId("over"))),
    ),
    shape("g", { transform: `translate(${COPY_MARGIN} ${head + height})`, "font-size": 12 }, ...legend.shapes),
  );
  document.documentElement.dataset.theme = theme;
  return copy;
}

/** The layer's shapes with their styles as attributes, which drawing programs read. */
function styledCopies(layer) {
  return [...layer.children].flatMap((node) => {
    const [copy, style] = [node.cloneNode(true), getComputedStyle(node)];
    for (const name of COPIED_STYLES) copy.setAttribute(name, style.getPropertyValue(name));
    if (!node.classList.contains("name")) return [copy];
    // Not all of them can paint a halo under its text.
    const letters = copy.cloneNode(true);
    letters.setAttribute("stroke", "none");
    return [copy, letters];
  });
}

function dotsCopy(map, embed) {
  const [dots, [width, height]] = [map.dots(), map.camera.size];
  if (dots.length > VECTOR_DOTS * DOT_FIELDS) {
    const canvas = element("canvas", { width: COPY_SCALE * width, height: COPY_SCALE * height });
    plainPainter(canvas.getContext("2d"))(dots, width, height);
    return embed(canvas, { width, height });
  }
  const group = shape("g", { id: "copied-dots" });
  for (let at = 0; at < dots.length; at += DOT_FIELDS) {
    const [cx, cy, size, ...paint] = dots.subarray(at, at + DOT_FIELDS);
    const fill = `rgb(${paint.slice(0, 3).map((channel) => Math.round(255 * channel))})`;
    const place = { cx: cx.toFixed(1), cy: cy.toFixed(1), r: (size / 2).toFixed(1) };
    group.append(shape("circle", { ...place, fill, "fill-opacity": paint[3].toFixed(2) }));
  }
  return group;
}

/** The legend's shapes in lines of this width, and their height. */
function legendCopy({ colouring, focus, rows }, width) {
  if (!colouring.column) return { shapes: [], height: 0 };
  const { colours } = rows.data;
  let [x, y] = [0, LEGEND_LINE];
  const shapes = [shape("text", { y, "font-weight": 600 }, shorten(colouring.title, Math.floor(width / 7)))];
  if (colouring.ticks) {
    const length = Math.min(width, 320);
    const stop = (colour, at) => shape("stop", { offset: at / (colours.scale.length - 1), "stop-color": colour });
    const tick = ({ place, label }) => shape("text", { x: place * (length - textWidth(label, 12)), y: y + 32 }, label);
    shapes.push(shape("linearGradient", { id: "copied-ramp" }, ...colours.scale.map(stop)), ...colouring.ticks.map(tick));
    shapes.push(shape("rect", { y: y + 8, width: length, height: 9, fill: "url(#copied-ramp)" }));
    y += 32;
  }
  const entries = legendEntries(colouring, Math.min(LONGEST_CLASS, Math.floor(width / 7.5)));
  const listed = entries.filter(({ layer }, at) => at < LEGEND_CLASSES || layer.isMissing || layer === focus?.layer);
  if (listed.length < entries.length) listed.push({ label: `and ${entries.length - listed.length} more` });
  listed.forEach(({ label, layer }, at) => {
    const room = 14 + textWidth(label, 12);
    if (!at || x + room > width) [x, y] = [0, y + LEGEND_LINE];
    const paint = layer?.isMissing && focus ? { fill: colours.paper, stroke: colours.ink } : { fill: layer?.colour ?? "none" };
    shapes.push(shape("circle", { cx: x + 5, cy: y - 4, r: 5, ...paint }), shape("text", { x: x + 14, y }, label));
    x += room + 16;
  });
  return { shapes, height: y };
}

async function downloadMap(map, format) {
  const copy = mapCopy(map, (canvas, size) => shape("image", { ...size, href: canvas.toDataURL() }));
  // XML has no way to hold control characters.
  const text = new XMLSerializer().serializeToString(copy).replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, " ");
  const address = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  if (format === "svg") return download("map.svg", address);
  const [width, height] = ["width", "height"].map((side) => COPY_SCALE * copy.getAttribute(side));
  const [image, canvas] = [element("img", { src: address }), element("canvas", { width, height })];
  await image.decode();
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  URL.revokeObjectURL(address);
  download("map.png", canvas.toDataURL());
}

/** Paper gets a copy, as a WebGL canvas prints blank. Printing would not wait for an image to load. */
function printMap(map) {
  byId("printed-map").replaceChildren(mapCopy(map, (canvas, size) => shape("foreignObject", size, canvas)));
}
