// The table behind the map. A column is `{name, values}`, with `levels` if its values are codes.

class Rows {
  static async open(data) {
    const sideColumn = async ({ name, values, levels }) => ({
      name,
      values: await unpack(values),
      levels: await unpack(levels),
    });
    const [positions, recall, coordinates, sideColumns] = await Promise.all([
      unpack(data.positions),
      unpack(data.recall),
      Promise.all(data.coordinates.map(unpack)),
      Promise.all(data.sideColumns.map(sideColumn)),
    ]);
    return new Rows(data, { positions, recall, coordinates, sideColumns });
  }

  constructor(data, arrays) {
    Object.assign(this, arrays, { data, count: data.count, features: data.features });
    this.id = this.sideColumns.find((column) => column.name === data.id);
    this.target = this.sideColumns.find((column) => column.name === data.target);
    this.carried = this.sideColumns.filter((column) => data.carried.includes(column.name));
    this.clusters = this.sideColumns.find((column) => column.name === data.clusters);
    // The cells are most of the page, so the map is drawn before they are unpacked.
    this.loadCells = once(async () => {
      this.cells = await unpack(data.cells);
      this.pixels = (await unpack(data.pictures?.pixels)) ?? this.cells;
    });
  }

  name(row) {
    return this.id?.levels[this.id.values[row]] ?? `Row ${this.positions[row] + 1}`;
  }

  /** A row's value in a column, for reading. */
  text(column, row) {
    return column.levels ? (column.levels[column.values[row]] ?? "missing") : formatNumber(column.values[row]);
  }

  cell(row, feature) {
    return this.cells[row * this.features.length + feature] * this.data.step;
  }

  featureColumn(feature) {
    const values = new Float64Array(this.count).map((_, row) => this.cell(row, feature));
    return { name: this.features[feature], values };
  }

  /** The rows whose id is the query or, failing that, contains it. */
  find(query) {
    const wanted = query.trim().toLowerCase();
    this.searchNames ??= range(this.count).map((row) => this.name(row).toLowerCase());
    const where = (test) => range(this.count).filter((row) => test(this.searchNames[row]));
    const exact = where((name) => name === wanted || (!this.id && name === `row ${wanted}`));
    return exact.length ? exact : where((name) => name.includes(wanted));
  }

  /** The picture of one row, or the average picture of several; null if rows are not pictures. */
  picture(rows) {
    if (!this.data.pictures) return null;
    const [height, width, channels = 1] = this.data.pictures.shape;
    const [low, high] = this.data.pictures.range;
    const sums = new Float64Array(height * width * channels);
    for (const row of rows) {
      for (let at = 0; at < sums.length; at++) sums[at] += this.pixels[row * sums.length + at];
    }
    const image = new ImageData(width, height);
    image.data.fill(255);
    for (let pixel = 0; pixel < height * width; pixel++) {
      for (let channel = 0; channel < 3; channel++) {
        const mean = sums[pixel * channels + (channels < 3 ? 0 : channel)] / rows.length;
        image.data[4 * pixel + channel] = (255 * (mean - low)) / (high - low);
      }
    }
    const canvas = element("canvas", { width, height, className: "picture" });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }
}
