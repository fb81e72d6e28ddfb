// The menu of colours: a list that narrows as the reader types. A choice is `{name, column()}`.

const LISTED_CHOICES = 100;

/** The target or the clusters, then every column whose colours would differ. */
function colourChoices(rows) {
  const recall = rows.recall && {
    name: rows.data.recall.name,
    values: rows.recall,
    scale: { kind: "linear", least: 0, most: 1, knots: [0, 0.5, 1] },
    gaps: "not measured",
    format: (share) => (Number.isNaN(share) ? "not measured" : `${Math.round(100 * share)}%`),
  };
  const colourable = ({ levels, values, scale }) => {
    if (!levels) return scale;
    const fits = levels.length <= rows.data.colours.classes.length && levels.length < rows.count;
    return fits && values.some((code) => code !== values[0]);
  };
  const held = (column) => ({ name: column?.name ?? "Nothing", column: () => column });
  const first = [rows.target, rows.clusters].find((column) => column && colourable(column));
  const features = range(rows.features.length).filter((at) => rows.featureScale(at));
  const choices = [
    held(first),
    ...(recall ? [held(recall)] : []),
    ...rows.sideColumns.filter((column) => column !== first && colourable(column)).map(held),
    ...features.map((at) => ({ name: rows.features[at], column: () => rows.featureColumn(at) })),
  ];
  return { choices, usual: (!first && choiceFor(choices, rows.data.leadingFeature)) || choices[0] };
}

/** An encoded level, such as `island=Dream`, leads to its column. */
function choiceFor(choices, name) {
  return choices.findLast((choice) => choice.name === name) ?? choices.findLast((choice) => name?.startsWith(`${choice.name}=`));
}

class ColourMenu {
  constructor(choices, onChoice) {
    Object.assign(this, { choices, onChoice, field: byId("colour"), list: byId("colours") });
    const { field, list } = this;
    field.onclick = () => list.hidden && this.open("");
    field.onfocus = () => field.select();
    field.oninput = () => this.open(field.value);
    field.onblur = () => this.close();
    field.onkeydown = (event) => this.press(event);
    // The field must keep the focus until the click lands.
    list.onmousedown = (event) => event.preventDefault();
  }

  choose(choice) {
    this.chosen = choice;
    this.close();
    if (document.activeElement === this.field) isTouchScreen() ? this.field.blur() : this.field.select();
    return this.onChoice(choice);
  }

  /** List the names that hold the query: itself first, then those that start with it. */
  open(query) {
    const wanted = folded(query);
    const rank = ({ key }) => (key === wanted ? 0 : key.startsWith(wanted) ? 1 : 2);
    const found = this.choices.filter((choice) => (choice.key ??= folded(choice.name)).includes(wanted));
    this.listed = found.sort((one, two) => rank(one) - rank(two)).slice(0, LISTED_CHOICES);
    const names = shortenApart(this.listed.map(({ name }) => name), 90);
    const option = (choice, at) => element("li", { id: `colour-${at}`, role: "option", onclick: () => this.choose(choice) }, names[at]);
    const more = found.length - this.listed.length;
    const remark = more ? `Type to find ${plural(more, "more column")}` : found.length ? null : "No column that varies has this name";
    this.list.replaceChildren(...this.listed.map(option), ...(remark ? [element("li", { role: "status" }, remark)] : []));
    this.list.hidden = false;
    this.field.ariaExpanded = "true";
    if (!query) this.field.select();
    this.point(query ? 0 : this.listed.indexOf(this.chosen));
  }

  close() {
    this.list.hidden = true;
    this.field.ariaExpanded = "false";
    this.field.removeAttribute("aria-activedescendant");
    this.field.value = this.field.title = oneLine(this.chosen.name).join("");
  }

  point(at) {
    this.pointed = clamp(at, 0, this.listed.length - 1);
    this.listed.forEach((_, place) => (this.list.children[place].ariaSelected = place === this.pointed));
    this.field.setAttribute("aria-activedescendant", `colour-${this.pointed}`);
    this.list.children[this.pointed].scrollIntoView({ block: "nearest" });
  }

  press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.list.hidden ? this.open("") : this.point(this.pointed + step);
    else if (this.list.hidden) return;
    else if (event.key === "Enter" && this.listed.length) this.choose(this.listed[this.pointed]);
    else if (event.key === "Escape") this.close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
