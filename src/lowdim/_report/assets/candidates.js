// The table of a comparison's candidates: its columns sort, and its rows open.

function startCandidates() {
  const table = byId("candidates");
  if (!table) return;
  const rows = [...table.tBodies[0].rows];
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sortRows(table, rows, heading);
  const panel = element("div", { id: "opened", hidden: true, tabIndex: -1 });
  table.closest("section").append(panel);
  const packed = once(() => Promise.all([REPORT.candidates.details, REPORT.candidates.counts].map(unpack)));
  for (const row of table.querySelectorAll("[data-detail]")) {
    row.onclick = async () => openCandidate(panel, row, ...(await packed()));
  }
}

/** Rows that tie keep their first order, which is by score. */
function sortRows(table, rows, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const amount = (row) => Number(text(row).replace("−", "-").replace(/[^\d.-]/g, ""));
  const order = heading.matches(".number") ? (a, b) => amount(a) - amount(b) : (a, b) => text(a).localeCompare(text(b));
  table.tBodies[0].append(...[...rows].sort((a, b) => sign * order(a, b)));
  table.parentElement.scrollTop = 0;
}

function openCandidate(panel, row, details, counts) {
  const at = Number(row.dataset.detail);
  const { html, charts } = JSON.parse(details[at]);
  if (counts) {
    const cells = counts.length / details.length;
    charts.confusion_matrix = confusionChart(charts.confusion_matrix.layout, counts.subarray(at * cells, (at + 1) * cells));
  }
  const empty = () => {
    removeCharts(panel);
    row.parentElement.querySelector("[aria-current]")?.removeAttribute("aria-current");
  };
  empty();
  row.ariaCurrent = "true";
  // The page's own template wrote this markup, and escaped the user's text.
  panel.innerHTML = html;
  panel.hidden = false;
  panel.querySelector(".close").onclick = () => {
    empty();
    panel.hidden = true;
    row.querySelector("button").focus();
  };
  placeCharts(panel, charts);
  watchCharts(panel);
  cueScrolling(panel);
  panel.focus({ preventScroll: true });
  panel.scrollIntoView({ block: "nearest" });
}

/** The page's own confusion matrix with other counts, as those of every candidate would be large. */
function confusionChart({ title }, counts) {
  const { data: [cells], layout } = REPORT.charts.confusion_matrix;
  const names = layout.meta.classes;
  const lines = names.map((_, row) => [...counts.subarray(row * names.length, (row + 1) * names.length)]);
  const totals = lines.map((line) => Math.max(1, line.reduce((sum, count) => sum + count)));
  const each = (tell) => lines.map((line, row) => line.map((count, column) => tell(count, count / totals[row], row, column)));
  const percent = (share, decimals) => {
    // As wording.py rounds.
    if (share >= 0.9995 && share < 1) return ">99.9%";
    if (share < 0.0005) return "<0.1%";
    const digits = share < 1 && [0, 100].includes(Math.round(100 * share)) ? 1 : decimals;
    const style = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
    return `${(100 * share).toLocaleString("en", style)}%`;
  };
  const own = {
    z: each((count, share) => share),
    text: cells.text && each((count, share) => (count ? `${count.toLocaleString("en")}<br>${percent(share, 0)}` : "")),
    hovertext: each((count, share, row, column) =>
      count ? `True: ${names[row]}<br>Predicted: ${names[column]}<br>${count.toLocaleString("en")} (${percent(share, 1)})` : ""),
  };
  return { data: [{ ...cells, ...own }], layout: { ...layout, title } };
}
