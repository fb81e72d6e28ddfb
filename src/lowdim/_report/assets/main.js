// The map comes first: the other figures need Plotly, which holds the page up while it loads.

followTheme();
startPage();
placeCharts(document, REPORT.charts);
startCandidates();
const explorer = REPORT.map && Rows.open(REPORT.map).then((rows) => new Explorer(rows));
Promise.resolve(explorer).then((opened) => opened?.start()).finally(startCharts);
