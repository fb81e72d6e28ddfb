// The figures below the map: drawn as they scroll into view, refitted to screen and paper, downloaded.

const PLOT_CONFIG = { displayModeBar: false, showTips: false };
const PAGE_MARGIN = { l: 8, r: 12, t: 8, b: 8 };
const TITLE_HEIGHT = 70;
const PNG_SCALE = 3;
const DOWNLOAD_WIDTH = 960;
// What print.css leaves of an A4 or Letter page for one figure.
const PAPER = { width: 676, height: 780 };

// Each plot's figure, in light colours.
const figures = new Map();

const loadPlotly = once(() => {
  document.body.append(element("script", { textContent: byId("plotly-source").textContent }));
  return window.Plotly;
});

/** The layout for this width, without the title that the page prints as a heading. */
function fittedLayout(layout, width) {
  const fitted = { ...layout, title: {}, margin: PAGE_MARGIN };
  fitted.height = layout.height - TITLE_HEIGHT;
  fitted.width = Math.max(width, layout.meta?.min_width ?? 0);
  // On a touch screen a drag must scroll the page.
  if (isTouchScreen() && !layout.scene) fitted.dragmode = false;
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

/** The plot's figure as the reader has zoomed it, turned it and hidden its series. */
function viewedFigure(plot) {
  const { data, layout } = structuredClone(figures.get(plot));
  for (const [name, shown] of Object.entries(plot.layout ?? {})) {
    if (name === "scene") layout.scene.camera = structuredClone(shown.camera);
    if (/^[xy]axis\d*$/.test(name) && shown.autorange === false) {
      layout[name] = { ...layout[name], range: [...shown.range], autorange: false };
    }
  }
  plot.data?.forEach(({ visible }, at) => (data[at].visible = visible));
  return { data, layout: { ...layout, template: REPORT.template } };
}

const is3D = (plot) => Boolean(figures.get(plot).layout.scene);

function drawChart(plot) {
  const onPaper = isPrinting();
  if (onPaper && is3D(plot)) return;
  const { layout } = figures.get(plot);
  const width = onPaper ? paperWidth(layout) : plot.parentElement.clientWidth;
  const size = fittedLayout(layout, width);
  Object.assign(plot.style, { width: `${size.width}px`, height: `${size.height}px` });
  plot.style.setProperty("--print-zoom", Math.min(1, PAPER.width / size.width, PAPER.height / size.height));
  if (!onPaper && !plot.dataset.seen) return;
  const viewed = viewedFigure(plot);
  const isNew = !plot.layout;
  loadPlotly().react(plot, themed(viewed.data), themed(fittedLayout(viewed.layout, width)), PLOT_CONFIG);
  plot.dataset.seen = "true";
  if (isNew) followReader(plot);
}

/** Panels keep their columns on paper, and shrink. */
const paperWidth = ({ grid, meta }) => Math.max(PAPER.width, grid ? grid.columns * meta.panel_width : 0);

function followReader(plot) {
  const { meta } = figures.get(plot).layout;
  const changed = () => {
    plot.closest(".card").querySelector(".reset").hidden = false;
    if (is3D(plot)) takeStill(plot);
  };
  plot.on("plotly_relayout", changed);
  plot.on("plotly_restyle", changed);
  if (is3D(plot)) changed();
  if (meta?.columns) {
    plot.on("plotly_click", ({ points: [{ y }] }) => document.dispatchEvent(new CustomEvent("colourby", { detail: meta.columns[y] })));
  }
}

/** Printing waits for no WebGL drawing, so a picture of the scene is kept ready for it. */
function takeStill(plot) {
  clearTimeout(plot.stillTimer);
  plot.stillTimer = setTimeout(async () => {
    const { data, layout } = viewedFigure(plot);
    const src = await loadPlotly().toImage({ data, layout: fittedLayout(layout, PAPER.width) }, { width: null, height: null, scale: 2 });
    plot.parentElement.querySelector(".still")?.remove();
    plot.after(element("img", { className: "still", src, alt: plot.ariaLabel }));
  }, 300);
}

/** Plotly's scenes take every wheel and touch. Leave them to the page, but with Ctrl or after a tap. */
function letPageScroll(plot) {
  const hold = (type, unless) => plot.addEventListener(type, (event) => unless(event) || event.stopPropagation(), { capture: true, passive: true });
  hold("wheel", (event) => event.ctrlKey || event.metaKey);
  for (const type of ["touchstart", "touchmove", "touchend"]) hold(type, () => plot.dataset.tapped);
  plot.addEventListener("click", () => (plot.dataset.tapped = "true"));
  document.addEventListener("scroll", () => delete plot.dataset.tapped);
}

/** In the light theme, with its title. */
async function downloadChart(plot, format) {
  const figure = viewedFigure(plot);
  const { meta, height } = figure.layout;
  const width = Math.max(DOWNLOAD_WIDTH, meta?.min_width ?? 0);
  const address = await loadPlotly().toImage(figure, { format, width, height, scale: format === "png" ? PNG_SCALE : 1 });
  download(`${plot.dataset.chart}.${format}`, address);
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

const plotsIn = (part) => [...part.querySelectorAll("[data-chart]")];

/** Give each plot its figure and its room at once, so that a link to a section lands on it. */
function placeCharts(part, charts) {
  for (const plot of plotsIn(part)) {
    const figure = charts[plot.dataset.chart];
    const card = plot.closest(".card");
    // Without WebGL a scene would be an empty box, and flat charts show the same columns.
    if (figure.layout.scene && !element("canvas").getContext("webgl")) {
      card.remove();
      continue;
    }
    figures.set(plot, figure);
    drawChart(plot);
    if (is3D(plot)) letPageScroll(plot);
    for (const button of card.querySelectorAll("[data-format]")) button.onclick = () => downloadChart(plot, button.dataset.format);
    const reset = card.querySelector(".reset");
    reset.onclick = () => {
      reset.hidden = true;
      loadPlotly().purge(plot);
      drawChart(plot);
    };
  }
}

function removeCharts(part) {
  for (const plot of plotsIn(part)) {
    chartObserver.unobserve(plot);
    if (plot.layout) loadPlotly().purge(plot);
    figures.delete(plot);
    plot.remove();
  }
}

const chartObserver = new IntersectionObserver(
  (entries) => {
    for (const { target: plot } of entries.filter((entry) => entry.isIntersecting && figures.has(entry.target))) {
      chartObserver.unobserve(plot);
      plot.dataset.seen = "true";
      drawChart(plot);
    }
  },
  { rootMargin: "100px" },
);

const watchCharts = (part) => plotsIn(part).forEach((plot) => chartObserver.observe(plot));

function startCharts() {
  watchCharts(document);
  plotsIn(document).filter(is3D).forEach(takeStill);
  keepFitted(() => [...figures.keys()].forEach(drawChart));
}
