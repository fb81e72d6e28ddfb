// Rows that are pictures: one, the average of several, and how a group differs from the rest.

/** Each pixel's mean over these rows, leaving out missing ones. */
function meanPixels(rows, members) {
  const size = rows.pixels.length / rows.count;
  const [sums, counts] = [new Float64Array(size), new Uint32Array(size)];
  for (const row of members) {
    for (let at = 0; at < size; at++) {
      const value = rows.pixels[row * size + at];
      if (Number.isNaN(value)) continue;
      sums[at] += value;
      counts[at]++;
    }
  }
  return sums.map((sum, at) => sum / counts[at]);
}

/** A canvas of these values, from black at `low` to white at `high`. */
function pixelCanvas(rows, values, [low, high] = rows.data.pictures.range) {
  const [height, width, channels = 1] = rows.data.pictures.shape;
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let pixel = 0; pixel < height * width; pixel++) {
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * pixel + channel] = (255 * (values[pixel * channels + (channels < 3 ? 0 : channel)] - low)) / (high - low);
    }
  }
  const canvas = element("canvas", { width, height, className: "picture" });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const rowPicture = (rows, row) => (rows.data.pictures ? pixelCanvas(rows, meanPixels(rows, [row])) : null);

/** The group's average picture, that of the rest, and the first less the second. */
function groupPictures(rows, members) {
  const framed = (caption, ...picture) => element("figure", {}, pixelCanvas(rows, ...picture), element("figcaption", {}, caption));
  const [own, rest] = [members, rows.others(members)].map((some) => meanPixels(rows, some));
  if (members.length === rows.count) return [element("div", { className: "pictures" }, framed("Their average", own))];
  const gaps = own.map((value, at) => value - rest[at] || 0);
  const reach = gaps.reduce((most, gap) => Math.max(most, Math.abs(gap)), 0) || 1;
  const figures = [framed("Their average", own), framed("The rest", rest), framed("Difference", gaps, [-reach, reach])];
  return [
    element("div", { className: "pictures" }, figures),
    element("small", {}, "The difference is light where they are brighter, dark where they are darker, and grey where they are alike."),
  ];
}
