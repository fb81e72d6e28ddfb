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
    const { choices, usual } = colourChoices(rows);
    this.menu = new ColourMenu(choices, (choice) => this.recolour(choice));
    await this.menu.choose(usual);
    this.watchControls();
    watchGestures(map, {
      tool: () => this.tool,
      hover: (row, event) => this.showTooltip(row, event),
      click: (row) => (row === undefined ? this.clear() : this.showRow(row)),
      lasso: (members) => this.showGroup({ members }),
    });
    for (const button of byId("map-section").querySelectorAll("[data-format]")) {
      button.onclick = () => downloadMap(map, button.dataset.format);
    }
    addEventListener("beforeprint", () => printMap(map));
    addEventListener("afterprint", () => byId("printed-map").replaceChildren());
    keepFitted(() => this.redraw());
    await rows.loadCells();
    byId("map").dataset.ready = "true";
  }

  /** On a touch screen a drag scrolls the page until a tool is chosen. */
  usualTool() {
    if (isTouchScreen()) return null;
    return this.map.dimensions === 3 ? "turn" : "lasso";
  }

  async recolour(choice) {
    const column = await choice.column();
    if (choice !== this.menu.chosen) return;
    this.map.colourBy(column);
    this.refreshRow();
    this.redraw();
  }

  /** For a click on a column's name, anywhere on the page. */
  async colourByName(name, keepsPanel = false) {
    const choice = choiceFor(this.menu.choices, name);
    if (choice) await this.menu.choose(choice);
    // A selection would hide the colours of the rest. A group's panel stays, for its other columns.
    this.map.focus = null;
    keepsPanel ? this.drawFocus() : this.clear();
    this.remark(choice ? "" : `The map cannot be coloured by “${shorten(name, 40)}”.`);
    byId("map-section").scrollIntoView({ block: "start" });
  }

  /** A line over the map, where a phone shows it too. */
  remark(text) {
    byId("remark").textContent = text;
  }

  redraw() {
    const { map, rows } = this;
    const press = (id, value) => {
      for (const button of byId(id).children) button.ariaPressed = button.value === String(value);
    };
    press("dimensions", map.dimensions);
    press("tools", this.tool);
    byId("tools").lastElementChild.hidden = map.dimensions !== 3;
    byId("map").dataset.tool = this.tool;
    byId("legend").replaceChildren(...legendOf(map.colouring, rows.data.colours, (layer) => this.toggleClass(layer)));
    this.drawFocus();
  }

  drawFocus() {
    const { focus } = this.map;
    byId("legend").classList.toggle("focused", Boolean(focus));
    for (const button of byId("legend").querySelectorAll("button")) button.ariaPressed = button.layer === focus?.layer;
    this.map.draw();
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
      this.refreshRow();
    });
    onPress("tools", (value) => (this.tool = value === this.tool ? this.usualTool() : value));
    onPress("zoom", (value) => (value === "fit" ? map.look(map.dimensions) : map.camera.magnify(ZOOM_STEP ** value)));
    document.addEventListener("colourby", ({ detail }) => this.colourByName(detail));
    document.addEventListener("click", ({ target }) => {
      const name = target.closest("[data-colour-by]")?.dataset.colourBy;
      if (name !== undefined) this.colourByName(name, byId("detail").contains(target));
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.clear());
    addEventListener("scroll", () => this.showTooltip(undefined));
    let timer;
    byId("search").oninput = ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => this.search(target.value), SEARCH_DELAY);
    };
  }

  async search(query) {
    if (!query.trim()) return this.clear();
    const members = findRows(this.rows, query);
    const quoted = `“${opening(query, 40)}”`;
    if (members.length === 1) await this.showRow(members[0]);
    else if (members.length) await this.showGroup({ members, name: quoted });
    else {
      this.show(null, null);
      this.remark(`No row${this.rows.data.isSample ? " of this sample" : ""} matches ${quoted}.`);
    }
  }

  toggleClass(layer) {
    if (this.map.focus?.layer === layer) return this.clear();
    const { column } = this.map.colouring;
    const speaksAlone = !layer.isMissing && /\p{L}/u.test(layer.name);
    const name = speaksAlone ? layer.name : `${column.name}: ${layer.name}`;
    return this.showGroup({ members: layer.members, name: shorten(name, 2 * LONGEST_CLASS), layer, column });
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
    const members = (await this.neighbourFinder())(row);
    const focus = { row, members, title: `${shorten(this.rows.name(row), 40)} and its true neighbours` };
    this.map.camera.reveal([row]);
    this.show(focus, rowCard(this.rows, focus, this.map, (other) => this.showRow(other)));
  }

  /** A row's card speaks of the map's colour and dimensions, so it changes with them. */
  refreshRow() {
    const { focus } = this.map;
    if (focus?.row !== undefined) this.show(focus, rowCard(this.rows, focus, this.map, (other) => this.showRow(other)));
  }

  async showGroup(group) {
    if (!group.members.length) return this.clear();
    await this.rows.loadCells();
    const focus = { ...group, title: [group.name, plural(group.members.length, "row")].filter(Boolean).join(", ") };
    this.map.camera.reveal(group.members);
    this.show(focus, groupCard(this.rows, focus, (row) => this.showRow(row)));
  }

  show(focus, card) {
    const panel = byId("detail");
    const hadKeyboard = panel.contains(document.activeElement);
    const close = element("button", { type: "button", id: "clear", ariaLabel: "Close", onclick: () => this.clear() }, "×");
    panel.replaceChildren(...(card ? [element("div", {}, close, ...card)] : []));
    panel.parentElement.scrollTop = 0;
    if (hadKeyboard) (card ? panel : panel.parentElement).focus({ preventScroll: true });
    // On a phone it is the page that has scrolled past the name.
    if (hadKeyboard) panel.querySelector("h4")?.scrollIntoView({ block: "nearest" });
    this.remark("");
    this.map.focus = focus;
    this.drawFocus();
  }

  clear() {
    byId("search").value = "";
    this.show(null, null);
  }
}
