// Draws the map. A focus is `{members}` for a group, or `{row, members}` for a row's neighbours.

// Up to this many rows in focus are drawn large and outlined.
const FEW_ROWS = 30;
// Larger than any count of rows, so that its multiples visit each row once.
const SCRAMBLING_PRIME = 2654435761;

class MapView {
  constructor(rows) {
    this.rows = rows;
    this.paint = dotPainter(byId("dots"));
    this.focus = null;
    this.outline = [];
    // Drawn in the table's order, the last class of a sorted table would hide the others.
    this.order = new Uint32Array(rows.count).map((_, at) => (at * SCRAMBLING_PRIME) % rows.count);
    this.look(rows.data.dimensions);
  }

  look(dimensions) {
    this.dimensions = dimensions;
    this.camera = new Camera(this.rows.coordinates, dimensions, this.rows.data);
    byId("map").classList.toggle("ruled", dimensions === 2 && this.rows.data.showsUnits);
  }

  colourBy(column) {
    this.colouring = colouringOf(column, this.rows);
    const classes = (column && column === this.rows.clusters ? clusterCentres : classCentres)(this.colouring, this.rows.coordinates);
    this.centres = classes.length ? classes : rowCentres(this.rows);
    this.layerOfRow = new Uint16Array(this.rows.count);
    this.colouring.layers.forEach(({ members }, layer) => members.forEach((row) => (this.layerOfRow[row] = layer)));
  }

  /** Draw before the next frame, however often this is called until then. */
  drawSoon() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { camera, rows } = this;
    camera.aim(byId("dots").clientWidth, byId("dots").clientHeight);
    this.paint(this.dots());
    byId("under").replaceChildren(...(camera.is3D ? cubeGuides : flatGuides)(camera, rows.data));
    this.drawMarks();
  }

  /** What lies over the dots: the lasso, and the names of classes or rows, or the lines to neighbours. */
  drawMarks() {
    const { camera, focus } = this;
    const at = (row) => [camera.xs[row], camera.ys[row]];
    const marks = [shape("polygon", { points: this.outline.join(" "), class: "lasso" })];
    if (!focus) {
      const name = ({ name, kind, x, y }) => shape("text", { x, y: y + 5, class: `middle name ${kind}` }, name);
      marks.push(...legibleCentres(this.centres, camera).map(name));
    } else if (focus.row !== undefined) {
      const [cx, cy] = at(focus.row);
      marks.push(...focus.members.map((member) => segment([cx, cy], at(member), "thread")));
      marks.push(shape("circle", { cx, cy, r: 11, class: "ring" }));
    }
    byId("over").replaceChildren(...marks);
  }

  dots() {
    const { camera, focus, colouring, layerOfRow, rows } = this;
    const channels = (colour) => [1, 3, 5].map((at) => parseInt(themeColour(colour).substr(at, 2), 16) / 255);
    const paints = colouring.layers.map(({ colour }) => channels(colour));
    const [faint, ink] = [rows.data.colours.missing, rows.data.colours.ink].map(channels);
    const size = rows.data.pointSize * Math.min(2, Math.sqrt((camera.zoom * Math.min(...camera.size)) / 560));
    const dots = new Float32Array(DOT_FIELDS * (rows.count + FEW_ROWS));
    let end = 0;
    const add = (row, diameter, paint, opacity) => {
      dots[end++] = camera.xs[row];
      dots[end++] = camera.ys[row];
      dots[end++] = diameter;
      for (let channel = 0; channel < 3; channel++) dots[end++] = paint[channel];
      dots[end++] = opacity;
    };

    const order = camera.is3D ? this.order.sort((one, two) => camera.depths[one] - camera.depths[two]) : this.order;
    const lit = this.litRows();
    order.forEach((row) => lit[row] || add(row, size, faint, 0.55));
    const stressed = focus && focus.members.length < FEW_ROWS;
    // Where most rows have no value, the few that have are drawn larger.
    const gaps = colouring.layers[0].isMissing ? colouring.layers[0].members.length : 0;
    const litSize = stressed ? Math.max(7, size + 1) : size + (gaps > 0.75 * rows.count ? 2 : 0);
    order.forEach((row) => {
      if (!lit[row]) return;
      if (stressed) add(row, litSize + 2.5, ink, 1);
      add(row, litSize, paints[layerOfRow[row]], stressed ? 1 : 0.85);
    });
    return dots.subarray(0, end);
  }

  /** 1 for each row that shows its colour: those in focus or, without one, those with a value. */
  litRows() {
    const { focus, colouring, rows } = this;
    const lit = new Uint8Array(rows.count).fill(focus ? 0 : 1);
    if (focus) [...focus.members, focus.row].forEach((row) => (lit[row] = 1));
    else if (colouring.layers[0].isMissing) colouring.layers[0].members.forEach((row) => (lit[row] = 0));
    return lit;
  }
}
