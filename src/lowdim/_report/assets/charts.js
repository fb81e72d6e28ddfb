// The figures below the map: drawn as they scroll into view, refitted to the page, downloaded.

const PLOT_CONFIG = { displayModeBar: false, showTips: false };
const PAGE_MARGIN = { l: 8, r: 12, t: 8, b: 8 };
const TITLE_HEIGHT = 70;
const PNG_SCALE = 3;

const loadPlotly = once(() => {
  document.body.append(element("script", { textContent: byId("plotly-source").textContent }));
  return window.Plotly;
});

/** The layout for this width, without the title that the page prints as a heading. */
function fittedLayout(layout, width) {
  const fitted = { ...layout, template: REPORT.template, title: {}, margin: PAGE_MARGIN, width };
  fitted.height = layout.height - TITLE_HEIGHT;
  fitted.width = Math.max(width, layout.meta?.min_width ?? 0);
  // On a touch screen a drag must scroll the page.
  if (isTouchScreen()) fitted.dragmode = false;
  if (layout.meta?.aspect) fitted.height = Math.min(1.5 * fitted.height, width / layout.meta.aspect + 24);
  if (layout.grid) {
    const { panels, panel_width, panel_height } = layout.meta;
    const columns = Math.max(1, Math.min(layout.grid.columns, Math.floor(width / panel_width)));
    const rows = Math.ceil(panels / columns);
    fitted.grid = { ...layout.grid, columns, rows };
    fitted.height = rows * panel_height;
  }
  return fitted;
}

function drawChart(plot) {
  const { data, layout } = REPORT.charts[plot.dataset.chart];
  const fitted = fittedLayout(layout, plot.parentElement.clientWidth);
  plot.style.height = `${fitted.height}px`;
  if (plot.dataset.seen) loadPlotly().react(plot, themed(data), themed(fitted), PLOT_CONFIG);
}

async function downloadFigure(name, figure, format) {
  const { width = 960, height } = figure.layout;
  const address = await loadPlotly().toImage(figure, { format, width, height, scale: format === "png" ? PNG_SCALE : 1 });
  download(`${name}.${format}`, address);
}

/** Make the PNG and SVG buttons of the card around `plot` save `figure()`. */
function offerDownloads(plot, name, figure) {
  for (const button of plot.closest(".card").querySelectorAll("[data-format]")) {
    const { format } = button.dataset;
    button.onclick = () => downloadFigure(name, figure(), format);
  }
}

/** Call `redraw` when the theme or the page's width changes. */
function keepFitted(redraw) {
  let width = innerWidth;
  let timer;
  document.addEventListener("themechange", redraw);
  addEventListener("resize", () => {
    if (innerWidth === width) return;
    width = innerWidth;
    clearTimeout(timer);
    timer = setTimeout(redraw, 150);
  });
}

function startCharts() {
  const plots = [...document.querySelectorAll("[data-chart]")];
  const reveal = (plot) => {
    observer.unobserve(plot);
    plot.dataset.seen = "true";
    drawChart(plot);
  };
  const observer = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => reveal(entry.target)),
    { rootMargin: "100px" },
  );
  for (const plot of plots) {
    const { data, layout } = REPORT.charts[plot.dataset.chart];
    drawChart(plot);
    observer.observe(plot);
    offerDownloads(plot, plot.dataset.chart, () => themed({ data, layout: { ...layout, template: REPORT.template } }));
  }
  keepFitted(() => plots.forEach(drawChart));
  addEventListener("beforeprint", () => plots.forEach(reveal));
}
