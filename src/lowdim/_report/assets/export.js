// The map's present view as a Plotly figure with a title and a legend, for downloading.

// Beyond this many rows an SVG holds the dots as one picture, as drawing programs would choke.
const VECTOR_ROWS = 20000;
const LEGEND_CLASSES = 30;

const hasWebGL = () => Boolean(document.createElement("canvas").getContext("webgl"));

function mapFigure(map) {
  const { camera, colouring, rows } = map;
  const { colours, pointSize, layouts } = rows.data;
  const raster = rows.count > VECTOR_ROWS && hasWebGL();
  const flatType = raster ? "scattergl" : "scatter";
  const trace = (members, marker, name) => ({
    type: camera.is3D ? "scatter3d" : flatType,
    mode: "markers",
    ...Object.fromEntries(camera.axes.map((axis, at) => ["xyz"[at], members.map((row) => axis[row])])),
    marker: { size: camera.is3D ? 0.7 * pointSize : pointSize, opacity: 0.85, ...themed(marker) },
    name: literal(name ?? "", 30),
    showlegend: name !== undefined,
  });

  const lit = map.litRows();
  const data = [
    trace(range(rows.count).filter((row) => !lit[row]), { color: colours.missing }),
    ...colouring.layers.map(({ members, colour, name }) => trace(members.filter((row) => lit[row]), { color: colour }, name)),
  ];
  const title = { text: literal(colouring.column?.name ?? "", 30) };
  if (colouring.ends) {
    const colorbar = { title: { ...title, side: "right" }, thickness: 10, outlinewidth: 0, len: 0.6, tickvals: [0, 1], ticktext: colouring.ends };
    const colorscale = colours.scale.map((colour, step) => [step / (colours.scale.length - 1), colour]);
    data.push(trace([0], { color: [0], cmin: 0, cmax: 1, colorscale, colorbar, opacity: 0 }));
  }
  const base = layouts[map.dimensions];
  const layout = {
    ...base,
    ...(camera.is3D ? turnedView(map, base) : flatView(map, base)),
    template: REPORT.template,
    legend: { title, orientation: "v", y: 1, yanchor: "top" },
    showlegend: Boolean(colouring.column?.levels) && colouring.layers.length <= LEGEND_CLASSES,
    width: 1100,
    height: 800,
  };
  return { data: data.filter(({ x }) => x.length), layout: themed(layout) };
}

function flatView({ camera, centres, focus, rows }, { xaxis, yaxis }) {
  const styles = {
    "of-class": { font: { size: 14, weight: 600 }, bgcolor: `${rows.data.colours.paper}d0` },
    "of-row": { yshift: 12 },
  };
  const label = ({ name, kind, point: [x, y] }) => ({ x, y, text: literal(name, 30), ...styles[kind] });
  return {
    xaxis: { ...xaxis, range: camera.visible(0) },
    yaxis: { ...yaxis, range: camera.visible(1) },
    annotations: focus ? [] : legibleCentres(centres, camera).map(label),
  };
}

function turnedView({ camera }, { scene }) {
  const [x, y, z] = camera.lines[2].map((weight, at) => weight * camera.spans[at]);
  const distance = Math.hypot(x, y, z) / 2.2;
  return { scene: { ...scene, camera: { eye: { x: x / distance, y: y / distance, z: z / distance } } } };
}
