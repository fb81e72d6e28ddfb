// A row's nearest rows, in the original space and on the map; neighbours.py supplies the data.

/** For each metric, a function of two offsets into `cells` that ranks rows as the metric does. */
function distanceIn(cells, stretch, metric) {
  const width = stretch.length;
  if (metric === "cosine") {
    return (first, second) => {
      let product = 0;
      let square = 0;
      for (let at = 0; at < width; at++) {
        product += cells[first + at] * cells[second + at];
        square += cells[second + at] * cells[second + at];
      }
      return -product / (Math.sqrt(square) || 1);
    };
  }
  const absolute = metric === "manhattan";
  return (first, second) => {
    let sum = 0;
    for (let at = 0; at < width; at++) {
      const gap = (cells[first + at] - cells[second + at]) * stretch[at];
      sum += absolute ? Math.abs(gap) : gap * gap;
    }
    return sum;
  };
}

/** The `count` rows other than `row` with the least `distanceTo`, the nearest first. */
function nearest(row, total, count, distanceTo) {
  const best = [];
  for (let other = 0; other < total; other++) {
    const distance = distanceTo(other);
    if (other === row || (best.length === count && distance >= best[count - 1].distance)) continue;
    best.push({ other, distance });
    best.sort((one, two) => one.distance - two.distance).splice(count);
  }
  return best.map(({ other }) => other);
}

/** A function from a row to its neighbours in the original space. Needs the cells. */
async function trueNeighbourFinder(rows) {
  const { count, metric, listed, stretch, copy } = rows.data.neighbours;
  if (listed) {
    const lists = await unpack(listed);
    return (row) => Array.from(lists.subarray(row * count, (row + 1) * count));
  }
  const cells = (await unpack(copy)) ?? rows.cells;
  const width = cells.length / rows.count;
  const distance = distanceIn(cells, (await unpack(stretch)) ?? new Float64Array(width).fill(1), metric);
  return (row) => nearest(row, rows.count, count, (other) => distance(row * width, other * width));
}

function mapNeighbours(rows, row, count, dimensions) {
  // A one-dimensional map has a second axis only to part its points.
  const axes = rows.coordinates.slice(0, Math.min(dimensions, rows.data.axisNames.length));
  const distanceTo = (other) => axes.reduce((sum, axis) => sum + (axis[row] - axis[other]) ** 2, 0);
  return nearest(row, rows.count, count, distanceTo);
}
