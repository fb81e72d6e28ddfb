// What the tooltip and the side panel say about a row or a group.

const TOOLTIP_VALUES = 7;
const PANEL_VALUES = 200;
const DIFFERENCES = 8;
const LISTED_ROWS = 30;
const EXAMPLE_TEXTS = 6;
// A gap of this many standard deviations fills a bar.
const LARGE_EFFECT = 3;

const percent = (share) => (share < 0.005 ? "<1%" : share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`);

/** Up to `limit` of a row's values: the target, carried columns, the column in colour, then the others. */
function rowValues(rows, row, coloured, limit) {
  const isBrief = limit < PANEL_VALUES;
  const unsaid = (column) => column && column !== rows.id && column !== rows.passages;
  const leading = new Set([rows.target, ...rows.carried, coloured].filter(unsaid));
  const shown = (column) => pair(shorten(column.name, 60), opening(rows.text(column, row), isBrief ? 80 : 600));
  const cell = (at) => pair(shorten(rows.features[at], 60), formatNumber(rows.cell(row, at), isBrief ? 5 : 7));
  const features = rows.data.pictures ? [] : range(rows.features.length).filter((at) => rows.features[at] !== coloured?.name);
  // Among hundreds of features, most of them zero, those that are not say more.
  const telling = features.length > PANEL_VALUES ? features.filter((at) => rows.cell(row, at) !== 0) : features;
  const named = telling.filter((at) => !rows.anonymous[at]);
  const others = rows.sideColumns.filter((column) => unsaid(column) && !leading.has(column));
  // The coordinates of an embedding are shown only for want of anything else.
  const coordinates = rows.passages || (isBrief && leading.size + named.length + others.length) ? [] : telling.filter((at) => rows.anonymous[at]);
  const values = [...[...leading].map(shown), ...named.slice(0, limit).map(cell), ...others.map(shown), ...coordinates.slice(0, limit).map(cell)];
  return values.slice(0, Math.max(limit, leading.size));
}

/** The row's name and text. An id that is the text gives way to the row's number. */
function rowHeading(rows, row, width) {
  const [numbered, passage] = [`Row ${rows.number(row)}`, rows.passage(row)];
  const name = rows.id === rows.passages ? numbered : shorten(rows.name(row), 120);
  return [
    element("h4", {}, name),
    name === numbered ? null : element("small", {}, numbered),
    passage ? element("blockquote", {}, opening(passage, width)) : null,
    rowPicture(rows, row),
  ];
}

function tooltipCard(rows, row, coloured) {
  return [...rowHeading(rows, row, 300), rowValues(rows, row, coloured, TOOLTIP_VALUES)];
}

/** A button for each row, which calls `open` with it. */
function rowLinks(rows, members, open) {
  const names = shortenApart(members.map((row) => rows.name(row)), 60);
  const link = (row, at) => {
    const target = rows.target ? shorten(rows.text(rows.target, row), 30) : "";
    const face = rowPicture(rows, row) ?? (rows.passage(row) ? opening(rows.passage(row), 120) : pair(names[at], target));
    return element("button", { type: "button", title: rows.name(row), onclick: () => open(row) }, face);
  };
  return element("div", { className: rows.passages ? "links-to-rows passages" : "links-to-rows" }, members.map(link));
}

/** How many of a row's true neighbours are near it on this map and, if that differs, in the result. */
function neighboursKept(rows, { row, members }, map) {
  const { recall, neighbours, axisNames } = rows.data;
  const shown = Math.min(map.dimensions, axisNames.length);
  const measured = Math.round(rows.recall?.[row] * members.length);
  const isMeasuredHere = recall?.dimensions === shown && !recall.byCosine;
  const onMap = new Set(mapNeighbours(rows, row, members.length, map.dimensions));
  // The measure gives credit for ties, so it stands wherever it is of these very rows.
  const kept = isMeasuredHere && neighbours.listed ? measured : members.filter((member) => onMap.has(member)).length;
  const here = `${kept} of these ${members.length} ${kept === 1 ? "is" : "are"} also among its nearest on this ${shown}-D map.`;
  if (Number.isNaN(measured) || (isMeasuredHere && kept === measured)) return here;
  const where = `${isMeasuredHere ? "Measured exactly, the" : "The"} result's ${plural(recall.dimensions, "dimension")}`;
  return `${here} ${where} ${recall.dimensions === 1 ? "keeps" : "keep"} ${measured} of its ${members.length}${recall.byCosine ? ", by cosine" : ""}.`;
}

function rowCard(rows, focus, map, open) {
  const approximate = rows.data.neighbours?.approximate ? " (approximate)" : "";
  const showsTarget = rows.target && !rows.data.pictures && !rows.passages;
  const neighbours = () => [
    element("h5", {}, `Its true neighbours${approximate}${showsTarget ? `, with their ${shorten(rows.data.target, 30)}` : ""}`),
    element("p", {}, neighboursKept(rows, focus, map)),
    rowLinks(rows, focus.members, open),
  ];
  const values = rowValues(rows, focus.row, map.colouring.column, PANEL_VALUES);
  return [
    ...rowHeading(rows, focus.row, 2000),
    focus.members.length ? neighbours() : null,
    values.length ? [element("h5", {}, "Its values"), ...values] : null,
  ];
}

function differenceBar({ name, group, rest, effect }) {
  const length = 100 * Math.min(1, Math.abs(effect) / LARGE_EFFECT);
  const [own, others] = formatApart(group, rest);
  const button = element("button", { type: "button", title: "Colour the map by it" }, shorten(name, 60));
  button.dataset.colourBy = name;
  return element(
    "div",
    { className: "difference" },
    pair(button, effect > 0 ? "higher" : "lower"),
    element("span", { className: effect > 0 ? "track" : "track lower" }, element("span", { style: `width: ${length}%` })),
    element("small", {}, `${own} on average, against ${others}`),
  );
}

function groupCard(rows, { members, name, column }, open) {
  const save = () => download("rows.csv", URL.createObjectURL(groupCsv(rows, members)));
  const classes = rows.target?.levels && column !== rows.target ? classShares(rows.target, members).slice(0, 3) : [];
  const bars = () => differences(rows, members).slice(0, DIFFERENCES).map(differenceBar);
  const apart = rows.data.pictures ? groupPictures(rows, members) : bars();
  const size = plural(members.length, "row") + (rows.data.isSample ? " of the sample" : "");
  const isListed = members.length <= LISTED_ROWS;
  const listed = isListed ? members : range(rows.passages ? EXAMPLE_TEXTS : 0).map((at) => members[Math.floor((at * members.length) / EXAMPLE_TEXTS)]);
  return [
    element("h4", {}, name ? `${name} · ${size}` : size),
    element("button", { type: "button", id: "download-rows", onclick: save }, "Download as CSV"),
    listed.length ? [element("h5", {}, isListed ? "The rows" : "Some of the rows"), rowLinks(rows, listed, open)] : null,
    classes.length ? element("h5", {}, shorten(rows.target.name, 60)) : null,
    classes.map(({ name, share }) => pair(shorten(name, LONGEST_CLASS), percent(share))),
    apart.length ? [element("h5", {}, "What sets them apart from the rest"), ...apart] : null,
  ];
}
