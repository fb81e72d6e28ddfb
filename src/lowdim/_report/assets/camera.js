// Where each row lies on the screen, for a map that can be moved, magnified and, in 3-D, turned.

const FILL = 0.92;
const CUBE_FILL = 0.62;
const [LEAST_ZOOM, MOST_ZOOM] = [0.625, 2000];

const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

class Camera {
  constructor(coordinates, dimensions, { equalAxes, axisNames }) {
    this.axes = coordinates.slice(0, dimensions);
    this.is3D = dimensions === 3;
    this.equalAxes = equalAxes && axisNames.length > 1;
    const ends = this.axes.map(extent);
    this.middles = ends.map(([low, high]) => (low + high) / 2);
    this.spans = ends.map(([low, high]) => high - low || 1);
    if (axisNames.length === 1) this.spans[1] *= 2.5;
    if (this.is3D && this.equalAxes) this.spans.fill(Math.max(...this.spans));
    Object.assign(this, { zoom: 1, shift: [0, 0], yaw: -0.6, pitch: 0.4 });
  }

  /** Fit a screen of this size. */
  aim(width, height) {
    this.centre = [width / 2 + this.shift[0], height / 2 + this.shift[1]];
    this.size = [width, height];
    this.lines = this.is3D ? this.turnedLines() : this.flatLines();
  }

  /** Find every row's `xs`, `ys` and `depths` on the screen. */
  project() {
    [this.xs, this.ys, this.depths] = this.lines.map((weights, line) => {
      const places = new Float32Array(this.axes[0].length).fill(this.centre[line] ?? 0);
      weights.forEach((weight, position) => {
        const [axis, middle] = [this.axes[position], this.middles[position]];
        if (weight) for (let row = 0; row < places.length; row++) places[row] += weight * (axis[row] - middle);
      });
      return places;
    });
  }

  /** Pixels across and down for one unit of each axis. */
  flatLines() {
    const scales = this.size.map((side, position) => (FILL * this.zoom * side) / this.spans[position]);
    if (this.equalAxes) scales.fill(Math.min(...scales));
    return [[scales[0], 0], [0, -scales[1]]];
  }

  /** The same, and towards the reader, with the third axis up. */
  turnedLines() {
    const [sinYaw, cosYaw, sinPitch, cosPitch] = [this.yaw, this.pitch].flatMap((angle) => [Math.sin(angle), Math.cos(angle)]);
    const side = CUBE_FILL * this.zoom * Math.min(...this.size);
    return [
      [cosYaw, -sinYaw, 0],
      [-sinYaw * sinPitch, -cosYaw * sinPitch, -cosPitch],
      [-sinYaw * cosPitch, -cosYaw * cosPitch, sinPitch],
    ].map((line) => line.map((weight, position) => (weight * side) / this.spans[position]));
  }

  /** The screen's x and y for a point in the map's own units. */
  place(point) {
    const along = (line) => point.reduce((sum, value, at) => sum + this.lines[line][at] * (value - this.middles[at]), 0);
    return this.centre.map((centre, line) => centre + along(line));
  }

  /** The lowest and highest visible values of an axis of a flat map. */
  visible(position) {
    const valueAt = (pixel) => this.middles[position] + (pixel - this.centre[position]) / this.lines[position][position];
    return [valueAt(0), valueAt(this.size[position])].sort((one, two) => one - two);
  }

  /** Move the map, but never so far that the screen's middle leaves it. */
  pan(across, down) {
    const reach = (line) => this.lines[line].reduce((sum, weight, at) => sum + (Math.abs(weight) * this.spans[at]) / 2, 0);
    this.shift = [across, down].map((step, line) => clamp(this.shift[line] + step, -reach(line), reach(line)));
    this.aim(...this.size);
  }

  turn(across, down) {
    this.yaw += across / 150;
    this.pitch = clamp(this.pitch + down / 150, -1.5, 1.5);
    this.aim(...this.size);
    this.pan(0, 0);
  }

  /** Magnify about a point of the screen, by default its middle. */
  magnify(wanted, about = this.size.map((side) => side / 2)) {
    const zoom = clamp(this.zoom * wanted, LEAST_ZOOM, MOST_ZOOM);
    const factor = zoom / this.zoom;
    this.zoom = zoom;
    this.aim(...this.size);
    this.pan(...this.centre.map((centre, at) => (factor - 1) * (centre - about[at])));
  }

  shows(x, y, margin = 0) {
    return x >= margin && y >= margin && x <= this.size[0] - margin && y <= this.size[1] - margin;
  }

  /** If any of these rows is off the screen, centre them, and zoom out until they fit. */
  reveal(members) {
    if (members.every((row) => this.shows(this.xs[row], this.ys[row], 4))) return;
    const ends = [this.xs, this.ys].map((places) => extent(members.map((row) => places[row])));
    this.pan(...ends.map(([low, high], at) => (this.size[at] - low - high) / 2));
    this.magnify(Math.min(1, ...ends.map(([low, high], at) => (FILL * this.size[at]) / (high - low))));
  }

  /** The row nearest to a point of the screen, if any is within `reach` pixels. */
  rowAt([x, y], reach) {
    let found;
    let least = reach ** 2;
    for (let row = 0; row < this.xs.length; row++) {
      const distance = (this.xs[row] - x) ** 2 + (this.ys[row] - y) ** 2;
      if (distance < least) [found, least] = [row, distance];
    }
    return found;
  }

  /** The rows inside an outline: those from which a line to the right crosses it an odd number of times. */
  rowsWithin(outline) {
    const { xs, ys } = this;
    const inside = new Uint8Array(xs.length);
    outline.forEach(([x1, y1], corner) => {
      const [x2, y2] = outline.at(corner - 1);
      for (let row = 0; row < xs.length; row++) {
        const level = y1 > ys[row] !== y2 > ys[row];
        if (level && xs[row] < x1 + ((x2 - x1) * (ys[row] - y1)) / (y2 - y1)) inside[row] ^= 1;
      }
    });
    return range(xs.length).filter((row) => inside[row]);
  }
}
