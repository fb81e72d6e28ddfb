// Connects the map to its controls, its tooltip and its side panel.

const SEARCH_DELAY = 250;
const ZOOM_STEP = 1.6;

class Explorer {
  constructor(rows) {
    this.rows = rows;
    this.map = new MapView(rows);
    this.neighbourFinder = once(() => (rows.data.neighbours ? trueNeighbourFinder(rows) : () => []));
    this.tool = this.usualTool();
  }

  async start() {
    const { rows, map } = this;
    this.offerColours();
    await this.recolour();
    this.watchControls();
    watchGestures(map, {
      tool: () => this.tool,
      hover: (row, event) => this.showTooltip(row, event),
      click: (row) => (row === undefined ? this.clear() : this.showRow(row)),
      lasso: (members) => this.showGroup(members),
    });
    offerDownloads(byId("map"), "map", () => mapFigure(map));
    keepFitted(() => this.redraw());
    await rows.loadCells();
    byId("map").dataset.ready = "true";
  }

  /** On a touch screen a drag scrolls the page until a tool is chosen. */
  usualTool() {
    if (isTouchScreen()) return null;
    return this.map.dimensions === 3 ? "move" : "lasso";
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
    const first = [rows.target, rows.clusters].find((column) => column && colourable(column));
    const choices = [
      held(first),
      ...(rows.recall ? [held(recall)] : []),
      ...rows.sideColumns.filter((column) => column !== first && colourable(column)).map(held),
      ...rows.features.map(feature),
    ];
    this.choices = choices.map(([, column]) => column);
    const options = document.createDocumentFragment();
    for (const [name] of choices) options.append(element("option", {}, shorten(name, 80)));
    byId("colour").append(options);
    const leading = rows.features.indexOf(rows.data.leadingFeature);
    if (!first && leading >= 0) byId("colour").selectedIndex = choices.length - rows.features.length + leading;
  }

  async recolour() {
    this.map.colourBy(await this.choices[byId("colour").selectedIndex]());
    this.redraw();
  }

  redraw() {
    const { map, rows } = this;
    const press = (id, value) => {
      for (const button of byId(id).children) button.ariaPressed = button.value === String(value);
    };
    press("dimensions", map.dimensions);
    press("tools", this.tool);
    byId("tools").lastElementChild.textContent = map.dimensions === 3 ? "Rotate" : "Move";
    byId("map").dataset.tool = this.tool;
    byId("legend").replaceChildren(...legendOf(map.colouring, rows.data.colours, (members) => this.showGroup(members)));
    map.draw();
  }

  watchControls() {
    const { map } = this;
    const onPress = (id, act) => {
      for (const button of byId(id).children) {
        button.onclick = () => {
          act(button.value);
          this.redraw();
        };
      }
    };
    onPress("dimensions", (value) => {
      map.look(Number(value));
      this.tool = this.usualTool();
    });
    onPress("tools", (value) => (this.tool = value === this.tool ? this.usualTool() : value));
    onPress("zoom", (value) => (value === "fit" ? map.look(map.dimensions) : map.camera.magnify(ZOOM_STEP ** value)));
    byId("colour").onchange = () => this.recolour();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.clear());
    addEventListener("scroll", () => this.showTooltip(undefined));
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
    const tooltip = byId("tooltip");
    tooltip.hidden = row === undefined || !this.rows.pixels;
    if (tooltip.hidden) return;
    tooltip.replaceChildren(element("div", {}, ...tooltipCard(this.rows, row, this.map.colouring.column)));
    const beside = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size);
    tooltip.style.left = `${beside(pointer.clientX, tooltip.offsetWidth, innerWidth)}px`;
    tooltip.style.top = `${beside(pointer.clientY, tooltip.offsetHeight, innerHeight)}px`;
  }

  async showRow(row) {
    await this.rows.loadCells();
    const focus = { row, members: (await this.neighbourFinder())(row) };
    this.show(focus, rowCard(this.rows, focus, this.map, (other) => this.showRow(other)));
  }

  async showGroup(members) {
    if (!members.length) return this.clear();
    await this.rows.loadCells();
    this.show({ members }, groupCard(this.rows, { members }, (row) => this.showRow(row)));
  }

  show(focus, card) {
    const close = element("button", { type: "button", id: "clear", ariaLabel: "Close", onclick: () => this.clear() }, "×");
    byId("detail").replaceChildren(element("div", {}, close, ...card));
    this.map.focus = focus;
    this.map.draw();
  }

  clear() {
    byId("detail").replaceChildren();
    byId("search").value = "";
    this.map.focus = null;
    this.map.draw();
  }
}
