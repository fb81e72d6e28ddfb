// What the tooltip and the side panel say about a row or a group.

const TOOLTIP_VALUES = 7;
const PANEL_VALUES = 200;
const DIFFERENCES = 8;
const LISTED_ROWS = 30;
// A gap of this many standard deviations fills a bar.
const LARGE_EFFECT = 3;

const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** Up to `limit` of a row's values: the target, carried columns, the column in colour, then the others. */
function rowValues(rows, row, coloured, limit) {
  const leading = new Set([rows.target, ...rows.carried, coloured].filter(Boolean));
  const shown = (column) => pair(column.name, column.format?.(column.values[row]) ?? rows.text(column, row));
  const features = rows.data.pictures ? [] : range(rows.features.length);
  // Among hundreds of features, most of them zero, those that are not say more.
  const telling = features.length > PANEL_VALUES ? features.filter((at) => rows.cell(row, at) !== 0) : features;
  return [
    ...[...leading].map(shown),
    ...telling
      .filter((at) => rows.features[at] !== coloured?.name)
      .slice(0, limit)
      .map((at) => pair(rows.features[at], formatNumber(rows.cell(row, at)))),
    ...rows.sideColumns.filter((column) => column !== rows.id && !leading.has(column)).map(shown),
  ].slice(0, Math.max(limit, leading.size));
}

function tooltipCard(rows, row, coloured) {
  return [element("h4", {}, rows.name(row)), rows.picture([row]), rowValues(rows, row, coloured, TOOLTIP_VALUES)];
}

/** A button for each row, which calls `open` with it. */
function rowLinks(rows, members, open) {
  const link = (row) => {
    const target = rows.target ? rows.text(rows.target, row) : "";
    const face = rows.picture([row]) ?? pair(rows.name(row), target);
    return element("button", { type: "button", title: rows.name(row), onclick: () => open(row) }, face);
  };
  return element("div", { className: "links-to-rows" }, members.map(link));
}

function rowCard(rows, { row, members }, map, open) {
  const onMap = new Set(mapNeighbours(rows, row, members.length, map.dimensions));
  const kept = members.filter((member) => onMap.has(member)).length;
  const approximate = rows.data.neighbours?.approximate ? " (approximate)" : "";
  const neighbours = [
    element("h5", {}, `Its true neighbours${approximate}`),
    element("p", {}, `${kept} of these ${members.length} ${kept === 1 ? "is" : "are"} also among its nearest on the map.`),
    rowLinks(rows, members, open),
  ];
  const values = rowValues(rows, row, map.colouring.column, PANEL_VALUES);
  return [
    element("h4", {}, rows.name(row)),
    rows.picture([row]),
    members.length ? neighbours : null,
    values.length ? [element("h5", {}, "Its values"), ...values] : null,
  ];
}

function differenceBar({ name, group, rest, effect }) {
  const length = 100 * Math.min(1, Math.abs(effect) / LARGE_EFFECT);
  return element(
    "div",
    { className: "difference" },
    pair(name, effect > 0 ? "higher" : "lower"),
    element("span", { className: effect > 0 ? "track" : "track lower" }, element("span", { style: `width: ${length}%` })),
    element("small", {}, `${formatNumber(group)} on average, against ${formatNumber(rest)}`),
  );
}

function groupCard(rows, { members }, open) {
  const save = () => download("rows.csv", URL.createObjectURL(groupCsv(rows, members)));
  const classes = rows.target?.levels ? classShares(rows.target, members).slice(0, 3) : [];
  const bars = differences(rows, members).slice(0, DIFFERENCES).map(differenceBar);
  const picture = rows.picture(members);
  return [
    element("h4", {}, plural(members.length, "row")),
    element("button", { type: "button", id: "download-rows", onclick: save }, "Download as CSV"),
    members.length <= LISTED_ROWS ? [element("h5", {}, "The rows"), rowLinks(rows, members, open)] : null,
    classes.length ? element("h5", {}, rows.target.name) : null,
    classes.map(({ name, share }) => pair(name, percent(share))),
    picture && [element("h5", {}, "Their average picture"), picture],
    bars.length ? [element("h5", {}, "What sets them apart from the rest"), ...bars] : null,
  ];
}
