// Connects the map to its controls, its tooltip and its side panel.

const SEARCH_DELAY = 250;

class Explorer {
  constructor(rows) {
    this.rows = rows;
    this.map = new MapView(rows);
    this.neighbourFinder = once(() => (rows.data.neighbours ? trueNeighbourFinder(rows) : () => []));
  }

  async start() {
    const { rows, map } = this;
    this.offerColours();
    await this.recolour();
    this.watchMap();
    this.watchControls();
    offerDownloads(map.plot, "map", (format) => map.figureFor(format));
    keepFitted(() => this.redraw());
    map.plot.dataset.ready = "true";
    await rows.loadCells();
  }

  /** Fill the menu of colours. Each of `choices` gives the column for the option at its position. */
  offerColours() {
    const { rows } = this;
    const recall = {
      name: "How faithfully placed",
      values: rows.recall,
      ends: [0, 1],
      endNames: ["No neighbours kept", "All kept"],
      gaps: "not measured",
      format: (share) => (Number.isNaN(share) ? "not measured" : `${Math.round(100 * share)}%`),
    };
    const colourable = ({ levels }) => !levels || levels.length <= rows.data.colours.classes.length;
    const held = (column) => [column?.name ?? "Nothing", () => column];
    const feature = (name, at) => [name, () => rows.loadCells().then(() => rows.featureColumn(at))];
    const choices = [
      held(rows.target && colourable(rows.target) ? rows.target : null),
      ...(rows.recall ? [held(recall)] : []),
      ...rows.sideColumns.filter((column) => column !== rows.target && colourable(column)).map(held),
      ...rows.features.map(feature),
    ];
    this.choices = choices.map(([, column]) => column);
    for (const [name] of choices) byId("colour").append(element("option", {}, name));
  }

  async recolour() {
    this.map.colourBy(await this.choices[byId("colour").selectedIndex]());
    await this.redraw();
  }

  redraw() {
    const { map, rows } = this;
    const press = (id, value) => {
      for (const button of byId(id).children) button.ariaPressed = button.value === String(value);
    };
    press("dimensions", map.dimensions);
    press("tools", map.tool);
    byId("tools").hidden = map.dimensions === 3;
    byId("legend").replaceChildren(...legendOf(map.colouring, rows.data.colours, (members) => this.showGroup(members)));
    return map.draw();
  }

  watchMap() {
    const { plot } = this.map;
    let pointer;
    plot.addEventListener("pointermove", (event) => (pointer = event), true);
    plot.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    plot.on("plotly_hover", ({ points }) => this.showTooltip(rowOf(points[0]), pointer));
    plot.on("plotly_unhover", () => (byId("tooltip").hidden = true));
    plot.on("plotly_click", ({ points }) => this.showRow(rowOf(points[0])));
    plot.on("plotly_selected", (event) => {
      if (event?.lassoPoints) this.showGroup([...new Set(event.points.map(rowOf))].sort((one, two) => one - two));
    });
  }

  watchControls() {
    const { map } = this;
    const onPress = (id, act) => {
      for (const button of byId(id).children) button.onclick = () => (act(button.value), this.redraw());
    };
    onPress("dimensions", (value) => (map.dimensions = Number(value)));
    onPress("tools", (value) => (map.tool = value === map.tool && matchMedia("(pointer: coarse)").matches ? false : value));
    if (!hasWebGL()) byId("dimensions").hidden = true;
    byId("colour").onchange = () => this.recolour();
    byId("reset").onclick = () => (map.view++, this.clear());
    addEventListener("keydown", ({ key }) => key === "Escape" && map.focus && this.clear());
    addEventListener("scroll", () => (byId("tooltip").hidden = true));
    let timer;
    byId("search").oninput = ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => this.search(target.value), SEARCH_DELAY);
    };
  }

  search(query) {
    if (!query.trim()) return this.clear();
    const found = this.rows.find(query);
    if (!found.length) return this.show(null, [element("p", {}, `No row matches “${query}”.`)]);
    return found.length === 1 ? this.showRow(found[0]) : this.showGroup(found);
  }

  showTooltip(row, pointer) {
    if (!this.rows.pixels || pointer?.pointerType !== "mouse") return;
    const tooltip = byId("tooltip");
    tooltip.replaceChildren(element("div", {}, ...tooltipCard(this.rows, row, this.map.colouring.column)));
    tooltip.hidden = false;
    const beside = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size);
    tooltip.style.left = `${beside(pointer.clientX, tooltip.offsetWidth, innerWidth)}px`;
    tooltip.style.top = `${beside(pointer.clientY, tooltip.offsetHeight, innerHeight)}px`;
  }

  async showRow(row) {
    // A 3-D plot repeats its click on every frame while the button is down.
    if (this.map.focus?.row === row) return;
    await this.rows.loadCells();
    const focus = { row, members: (await this.neighbourFinder())(row) };
    await this.show(focus, rowCard(this.rows, focus, this.map, (other) => this.showRow(other)));
  }

  async showGroup(members) {
    if (!members.length) return this.clear();
    await this.rows.loadCells();
    await this.show({ members }, groupCard(this.rows, { members }, (row) => this.showRow(row)));
  }

  show(focus, card) {
    const close = element("button", { type: "button", id: "clear", ariaLabel: "Close", onclick: () => this.clear() }, "×");
    byId("detail").replaceChildren(element("div", {}, close, ...card));
    this.map.focus = focus;
    return this.map.draw();
  }

  clear() {
    byId("detail").replaceChildren();
    byId("search").value = "";
    this.map.focus = null;
    return this.map.draw();
  }
}
