// What sets a group of rows apart from the rest, and the group as a CSV file.

/** Each feature's count, mean and variance over `members`, leaving out missing cells. */
function featureMoments(rows, members) {
  const { cells, features, data } = rows;
  const width = features.length;
  const [counts, sums, squares] = range(3).map(() => new Float64Array(width));
  // Summing gaps from one real value keeps the variance of a column with a large mean exact.
  const origin = Float64Array.from(features, (_, feature) => {
    const row = members.find((member) => !Number.isNaN(cells[member * width + feature]));
    return cells[row * width + feature];
  });
  for (const row of members) {
    for (let feature = 0; feature < width; feature++) {
      const gap = cells[row * width + feature] - origin[feature];
      if (Number.isNaN(gap)) continue;
      counts[feature]++;
      sums[feature] += gap;
      squares[feature] += gap * gap;
    }
  }
  return features.map((_, feature) => {
    const shift = sums[feature] / counts[feature];
    const variance = Math.max(0, squares[feature] / counts[feature] - shift * shift);
    return { mean: (origin[feature] + shift) * data.step, variance: variance * data.step ** 2 };
  });
}

/** The named features by how far the group's mean lies from the other rows', in standard deviations. */
function differences(rows, members) {
  const [inside, outside] = [members, rows.others(members)].map((some) => featureMoments(rows, some));
  return rows.features
    .map((name, feature) => {
      const [group, rest] = [inside[feature], outside[feature]];
      const effect = (group.mean - rest.mean) / Math.sqrt((group.variance + rest.variance) / 2);
      return { name, group: group.mean, rest: rest.mean, effect };
    })
    .filter(({ effect }, feature) => effect && !rows.anonymous[feature])
    .sort((one, two) => Math.abs(two.effect) - Math.abs(one.effect));
}

/** The group's classes with their shares, the commonest first. */
function classShares(column, members) {
  const counts = new Map();
  for (const row of members) counts.set(column.values[row], (counts.get(column.values[row]) ?? 0) + 1);
  return [...counts]
    .sort((one, two) => two[1] - one[1])
    .map(([code, count]) => ({ name: column.levels[code] ?? "missing", share: count / members.length }));
}

/** A text cell. An apostrophe goes before whatever a spreadsheet would run, as in reduced.csv. */
function csvText(text) {
  const isNumber = /^[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]$/i.test(text);
  const safe = /^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) && !isNumber ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csvNumber(value, single) {
  if (Number.isNaN(value)) return "";
  // Printed in full, a 32-bit 0.1 would be 0.10000000149.
  const short = Number(value.toPrecision(7));
  return String(single && Math.fround(short) === value ? short : value);
}

/** The rows with their number in the file, and their place on the map unless its axes are columns of the table already. */
function groupCsv(rows, members) {
  const held = new Set([...rows.sideColumns.map(({ name }) => name), ...rows.features]);
  const axes = rows.data.axisNames.map((name, axis) => ({ name, values: rows.coordinates[axis] }));
  const numbering = { name: rows.data.rowColumn, values: range(rows.count).map((row) => rows.number(row)) };
  const columns = [...rows.sideColumns, ...axes.filter(({ name }) => !held.has(name))];
  columns.splice(rows.id ? 1 : 0, 0, numbering);
  const single = rows.cells instanceof Float32Array;
  const line = (row) => [
    ...columns.map(({ values, levels, digits }) => (levels ? csvText(levels[values[row]] ?? "") : (digits?.[row] ?? csvNumber(values[row])))),
    ...rows.features.map((_, feature) => csvNumber(rows.cell(row, feature), single)),
  ];
  const header = [...columns.map(({ name }) => name), ...rows.features].map(csvText);
  // The byte-order mark tells Excel that the file is UTF-8.
  return new Blob([`\ufeff${header}\n`, ...members.map((row) => `${line(row)}\n`)], { type: "text/csv" });
}
