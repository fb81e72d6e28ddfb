followTheme();
startCharts();
if (REPORT.map) Rows.open(REPORT.map).then((rows) => new Explorer(rows).start());
