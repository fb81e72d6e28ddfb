// Draws the map. A focus is `{members}` for a group, or `{row, members}` for a row's neighbours.

const VECTOR_ROWS = 20000;
const LEGEND_CLASSES = 30;

class MapView {
  constructor(rows) {
    this.rows = rows;
    this.plot = byId("map");
    this.dimensions = hasWebGL() ? rows.data.dimensions : 2;
    // On a touch screen a drag scrolls the page until a tool is chosen.
    this.tool = matchMedia("(pointer: coarse)").matches ? false : "lasso";
    this.focus = null;
    this.view = 0;
  }

  colourBy(column) {
    const { coordinates, data } = this.rows;
    this.colouring = colouringOf(column, this.rows);
    this.labels = classLabels(this.colouring, coordinates, data.colours);
  }

  draw() {
    const size = { width: this.plot.clientWidth, height: this.plot.clientHeight };
    const margin = this.dimensions === 3 ? { l: 0, r: 0, t: 0, b: 0 } : { l: 16, r: 16, t: 16, b: 16 };
    const layout = { ...this.layout(), ...size, margin, title: {}, showlegend: false };
    return Plotly.react(this.plot, this.traces(hasWebGL()), layout, PLOT_CONFIG);
  }

  /** The present view with its title and legend, as shapes rather than pixels for a small SVG. */
  figureFor(format) {
    const { colouring, rows, plot } = this;
    const data = this.traces(hasWebGL() && (format === "png" || rows.count > VECTOR_ROWS));
    const { xaxis, yaxis, scene } = structuredClone(plot.layout);
    const view = this.dimensions === 3 ? { scene } : { xaxis, yaxis };
    const title = { text: literal(colouring.column?.name ?? "", 30) };
    const legend = { title, orientation: "v", y: 1, yanchor: "top" };
    const showlegend = Boolean(colouring.column?.levels) && colouring.layers.length <= LEGEND_CLASSES;
    if (colouring.ends) {
      const colorbar = { title, thickness: 10, outlinewidth: 0, len: 0.6, tickvals: [0, 1], ticktext: colouring.ends };
      const { scale } = rows.data.colours;
      const colorscale = scale.map((colour, step) => [step / (scale.length - 1), colour]);
      const marker = { color: [0], cmin: 0, cmax: 1, colorscale, colorbar, size: 0, opacity: 0 };
      data.push({ ...this.points([0], false), marker });
    }
    return { data, layout: { ...this.layout(), ...view, legend, showlegend, width: 1000, height: 800 } };
  }

  layout() {
    const layout = { ...this.rows.data.layouts[this.dimensions], template: REPORT.template, uirevision: this.view };
    if (this.dimensions === 3) return themed(layout);
    return themed({ ...layout, dragmode: this.tool, annotations: this.focus ? [] : this.labels });
  }

  /** One trace for each colour, which Plotly draws far sooner than a colour for each point. */
  traces(webGL) {
    const { focus, colouring, rows } = this;
    const { colours, pointSize } = rows.data;
    const size = this.dimensions === 3 ? 0.7 * pointSize : pointSize;
    const layer = (members, marker, name) => ({
      ...this.points(members, webGL),
      marker: themed(marker),
      name: literal(name ?? "", 30),
      showlegend: name !== undefined,
    });
    const layers = (keep, marker) =>
      colouring.layers
        .map(({ members, colour, name }) => layer(members.filter(keep), { color: colour, ...marker }, name))
        .filter((trace) => trace.x.length);
    if (!focus) return layers(() => true, { size, opacity: 0.8 });

    const lit = new Set(focus.members);
    const rest = range(rows.count).filter((row) => !lit.has(row) && row !== focus.row);
    const background = layer(rest, { color: colours.missing, size, opacity: 0.5 });
    const outlined = { size: size + 5, line: { color: colours.ink, width: 1 } };
    const foreground = layers((row) => lit.has(row), lit.size <= 30 ? outlined : { size, opacity: 0.9 });
    if (focus.row === undefined) return [background, ...foreground];
    const centre = layer([focus.row], { color: colours.ink, size: size + 8, symbol: "diamond" });
    return [background, this.threads(focus, webGL), ...foreground, centre];
  }

  /** Lines from a row to each of its neighbours. */
  threads({ row, members }, webGL) {
    const line = { color: `${themeColour(this.rows.data.colours.ink)}80`, width: 1 };
    const path = this.points(members.flatMap((member) => [row, member]), webGL);
    return { ...path, mode: "lines", line, hoverinfo: "skip", showlegend: false };
  }

  points(members, webGL) {
    const flat = webGL ? "scattergl" : "scatter";
    const trace = { type: this.dimensions === 3 ? "scatter3d" : flat, mode: "markers", hoverinfo: "none" };
    this.rows.coordinates.slice(0, this.dimensions).forEach((axis, position) => {
      trace["xyz"[position]] = Float64Array.from(members, (row) => axis[row]);
    });
    return { ...trace, customdata: Int32Array.from(members) };
  }
}

/** The row behind a point of one of Plotly's events. */
const rowOf = (point) => point.data.customdata[point.pointNumber];
