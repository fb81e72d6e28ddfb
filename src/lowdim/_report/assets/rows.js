// The table behind the map. A column is `{name, values}`, with `levels` if its values are codes.
// A column of numbers has a `scale` of colours if it varies, and `digits` if floats would change it.

class Rows {
  static async open(data) {
    const sideColumn = async ({ name, values, levels, digits, scale }) => ({
      name,
      values: await unpack(values),
      levels: await unpack(levels),
      digits: await unpack(digits),
      scale: scale && readScale(await unpack(scale), data),
    });
    const [positions, recall, scales, anonymous, coordinates, sideColumns] = await Promise.all([
      ...[data.positions, data.recall?.values, data.scales, data.anonymous].map(unpack),
      Promise.all(data.coordinates.map(unpack)),
      Promise.all(data.sideColumns.map(sideColumn)),
    ]);
    return new Rows(data, { positions, recall, scales, anonymous, coordinates, sideColumns });
  }

  constructor(data, arrays) {
    Object.assign(this, arrays, { data, count: data.count, features: data.features });
    const named = (name) => this.sideColumns.find((column) => column.name === name);
    [this.id, this.target, this.clusters, this.passages] = [data.id, data.target, data.clusters, data.text].map(named);
    this.carried = data.carried.map(named).filter(Boolean);
    // The cells are most of the page, so the map is drawn before they are unpacked.
    this.loadCells = once(async () => {
      this.cells = await unpack(data.cells);
      this.pixels = (await unpack(data.pictures?.pixels)) ?? this.cells;
    });
  }

  /** Counted from 1 in the user's file, of which the page may hold a sample. */
  number(row) {
    return this.positions[row] + 1;
  }

  name(row) {
    return this.id?.levels[this.id.values[row]] ?? `Row ${this.number(row)}`;
  }

  /** The text that the row stands for, if the table has one. */
  passage(row) {
    return this.passages?.levels[this.passages.values[row]];
  }

  /** A row's value in a column, for reading. */
  text(column, row) {
    if (column.levels) return column.levels[column.values[row]] ?? "missing";
    return column.digits?.[row] || (column.format ?? formatNumber)(column.values[row]);
  }

  cell(row, feature) {
    return this.cells[row * this.features.length + feature] * this.data.step;
  }

  featureScale(feature) {
    const width = this.scales.length / this.features.length;
    return readScale(this.scales.subarray(feature * width, (feature + 1) * width), this.data);
  }

  async featureColumn(feature) {
    await this.loadCells();
    const values = new Float64Array(this.count).map((_, row) => this.cell(row, feature));
    return { name: this.features[feature], values, scale: this.featureScale(feature) };
  }

  others(members) {
    const inGroup = new Set(members);
    return range(this.count).filter((row) => !inGroup.has(row));
  }
}

/** A line of `_scales` in map_data.py. */
function readScale([kind, least, most, ...knots], { colours }) {
  return Number.isNaN(kind) ? null : { kind: colours.kinds[kind], least, most, knots: [...new Set(knots)] };
}
