// Draws the map. A focus is `{members}` for a group, or `{row, members}` for a row's neighbours.
// It has a `title`, and a `layer` if it is a class of the legend.

// Up to this many rows in focus are drawn large and outlined.
const FEW_ROWS = 30;
// Larger than any count of rows, so that its multiples visit each row once.
const SCRAMBLING_PRIME = 2654435761;

class MapView {
  constructor(rows) {
    this.rows = rows;
    this.paint = dotPainter(byId("dots"));
    this.focus = null;
    // Drawn in the table's order, the last class of a sorted table would hide the others.
    this.order = new Uint32Array(rows.count).map((_, at) => (at * SCRAMBLING_PRIME) % rows.count);
    this.look(rows.data.dimensions);
  }

  look(dimensions) {
    this.dimensions = dimensions;
    this.camera = new Camera(this.rows.coordinates, dimensions, this.rows.data);
    byId("map").classList.toggle("ruled", dimensions === 2 && this.rows.data.showsUnits);
    if (this.colouring) this.classLabels = labelsOfClasses(this.colouring, this.rows, this.camera);
  }

  colourBy(column) {
    this.colouring = colouringOf(column, this.rows);
    this.classLabels = labelsOfClasses(this.colouring, this.rows, this.camera);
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
    const [outer, inner] = ["map", "dots"].map((id) => byId(id).getBoundingClientRect());
    // On paper a copy stands in for the map, which has no size there.
    if (!inner.width) return;
    this.frameBox = { width: outer.width, height: outer.height, left: inner.left - outer.left, top: inner.top - outer.top };
    camera.aim(byId("dots").clientWidth, byId("dots").clientHeight);
    camera.project();
    this.paint(this.dots());
    byId("under").replaceChildren(...(camera.is3D ? cubeGuides : flatGuides)(camera, rows.data));
    byId("over").replaceChildren(...this.marks());
    const [out, further] = byId("zoom").children;
    [out.ariaDisabled, further.ariaDisabled] = [camera.zoom <= LEAST_ZOOM, camera.zoom >= MOST_ZOOM];
  }

  drawLasso(outline) {
    byId("over").querySelector(".lasso")?.remove();
    if (outline) byId("over").append(shape("polygon", { points: outline.join(" "), class: "lasso" }));
  }

  /** What lies over the dots: the lines to a row's neighbours, its ring, and the names. */
  marks() {
    const { camera, focus } = this;
    const at = (row) => [camera.xs[row], camera.ys[row]];
    const names = placeLabels(this.labels(), this).flatMap(labelShapes);
    if (focus?.row === undefined) return names;
    const [cx, cy] = at(focus.row);
    const threads = focus.members.map((member) => segment([cx, cy], at(member), "thread"));
    return [...threads, shape("circle", { cx, cy, r: 11, class: "ring" }), ...names];
  }

  /** The names of what is in focus come first. Those of the rest stay, dimmed. */
  labels() {
    const { focus, rows, classLabels } = this;
    const namesAll = rows.id && rows.count <= LABELLED_ROWS;
    const usual = classLabels.length || !namesAll ? classLabels : range(rows.count).map(rowLabel(rows));
    if (!focus) return usual;
    const lit = this.litRows();
    const isLit = ({ row, members = [row] }) => members.some((member) => lit[member]);
    const isFew = focus.members.length < FEW_ROWS;
    const namesMembers = rows.id && (isFew || (namesAll && !classLabels.length));
    return [
      ...(focus.row === undefined ? [] : [{ ...rowLabel(rows)(focus.row), isFocus: true }]),
      ...classLabels.filter(isLit),
      ...(namesMembers ? focus.members.map(rowLabel(rows)) : []),
      ...usual.filter((label) => !isLit(label)).map((label) => ({ ...label, isDimmed: true })),
    ];
  }

  dotSize() {
    const { camera, rows } = this;
    return rows.data.pointSize * Math.min(2, Math.sqrt((camera.zoom * Math.min(...camera.size)) / 560));
  }

  dots() {
    const { camera, focus, colouring, layerOfRow, rows } = this;
    const { colours } = rows.data;
    const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.substr(at, 2), 16) / 255);
    const paints = colouring.layers.map((layer) => channels(layerColour(layer, colours)));
    const [faint, ink, paper] = [colours.missing, colours.ink, colours.paper].map(themeColour).map(channels);
    const size = this.dotSize();
    const dots = new Float32Array(2 * DOT_FIELDS * rows.count);
    let end = 0;
    const add = (row, diameter, paint, opacity) => {
      if (!camera.shows(camera.xs[row], camera.ys[row], -diameter)) return;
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
    const litSize = stressed ? Math.max(7, size + 1) : size + (this.missingRows().length > 0.75 * rows.count ? 2 : 0);
    order.forEach((row) => {
      if (!lit[row]) return;
      // A selected row without a value is a ring, as its grey is that of the unselected.
      const isRing = colouring.layers[layerOfRow[row]].isMissing;
      if (stressed || isRing) add(row, litSize + 2.5, ink, 1);
      add(row, litSize, isRing ? paper : paints[layerOfRow[row]], stressed || isRing ? 1 : 0.85);
    });
    return dots.subarray(0, end);
  }

  missingRows() {
    return this.colouring.layers.find(({ isMissing }) => isMissing)?.members ?? [];
  }

  /** 1 for each row that shows its colour: those in focus or, without one, those with a value. */
  litRows() {
    const { focus, rows } = this;
    const lit = new Uint8Array(rows.count).fill(focus ? 0 : 1);
    if (focus) [...focus.members, focus.row].forEach((row) => (lit[row] = 1));
    else this.missingRows().forEach((row) => (lit[row] = 0));
    return lit;
  }
}
