// The address is "#section?filter=value&...". Every change goes through it, so Back undoes it.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const followers = [];
const unmet = make("p", { className: "warning unmet", role: "alert" });

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function address() {
  const [section, ...query] = location.hash.slice(1).split("?");
  return { section, filters: new URLSearchParams(query.join("?")) };
}

function go(section, filters, replace = false) {
  const hash = `#${section}${filters.toString() && "?"}${filters}`;
  if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
}

// Puts the page in the state that the address describes.
function follow(scroll = true) {
  const { section, filters } = address();
  for (const follower of followers) follower(filters);
  const target = document.getElementById(section);
  const known = all("form [name]").map((control) => control.name);
  const unknown = [...filters.keys()].filter((name) => !known.includes(name)).map((name) => `filter “${name}”`);
  if (section && !target) unknown.unshift(`section “${section}”`);
  unmet.textContent = unknown.length ? `This link asks for what the report does not have: ${unknown.join(", ")}.` : "";
  (target ?? document.querySelector("main")).firstElementChild.after(unmet);
  for (let part = target; part; part = part.parentElement) if (part.localName === "details") part.open = true;
  for (const link of all("nav a")) {
    if (link.hash === `#${section}`) link.setAttribute("aria-current", "location");
    else link.removeAttribute("aria-current");
  }
  if (scroll) (target ?? (section ? document.body : null))?.scrollIntoView();
  return target;
}

// The whole form goes in the address, so that no filter falls back on a default that another changed.
function setFilters(form, replace = false) {
  const { filters } = address();
  for (const [name, value] of new FormData(form)) {
    if (value || form.elements[name].options?.[0].value) filters.set(name, value);
    else filters.delete(name);
  }
  go(form.closest("section, details").id, filters, replace);
  follow(false);
}

// A value that is not on offer stays chosen, so that nothing else is shown in its place.
function choose(select, value) {
  select.querySelector(".absent")?.remove();
  select.value = value;
  if (value === null) select.selectedIndex = 0;
  else if (select.selectedIndex < 0) select.add(make("option", { className: "absent", value, selected: true }, `${value} (not here)`));
}

function sayWhatIsAbsent(form, where, others = []) {
  const absent = all(".absent", form).map((option) => `${option.closest("label").firstChild.data.toLowerCase()}“${option.value}”`).concat(others);
  form.querySelector(".unmet").textContent = absent.length ? `${where} no ${absent.join(" and no ")}.` : "";
}

addEventListener("popstate", () => follow());
addEventListener("submit", (event) => event.preventDefault());

const contents = document.querySelector("nav details");
const wide = matchMedia("(min-width: 70rem)");
const fitContents = () => (contents.open = wide.matches);
wide.addEventListener("change", fitContents);
fitContents();

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [section, ...query] = link.hash.slice(1).split("?");
  // A link with filters sets all of the explorer's. Those of examples have a full stop, and stay.
  const kept = [...address().filters].filter(([name]) => all("form [name]").some((control) => control.name === name) && (!query.length || name.includes(".")));
  go(section, new URLSearchParams([...new URLSearchParams(query.join("?")), ...kept]));
  fitContents();
  const target = follow() ?? unmet;
  const start = target.querySelector(":scope > summary") ?? Object.assign(target, { tabIndex: -1 });
  start.focus({ preventScroll: true });
});

// The first number that a cell shows. "< 1%" comes just before "1%", and "> 99%" just after "99%".
function numberIn(cell) {
  const text = cell.textContent.replaceAll("−", "-").replace(/,(?=\d{3})/g, "");
  const found = text.match(/-?\d+(\.\d+)?(e[-+]?\d+)?/);
  return found ? found[0] * (1 + 1e-9 * (text.startsWith(">") - text.startsWith("<"))) : undefined;
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const numeric = header.classList.contains("number");
  const was = header.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : !numeric;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const sign = ascending ? 1 : -1;
  const compare = (a, b) => {
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const [x, y] = [numberIn(a), numberIn(b)];
    // Undefined values stay last in both directions.
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
    return sign * (x - y);
  };
  const column = header.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

// The header's text stays outside its button, because a button is not repeated on later printed pages.
for (const header of all('.scroll th[scope="col"]')) {
  header.append(make("button", { type: "button", ariaLabel: `Sort by ${header.textContent}` }));
  header.addEventListener("click", () => sortBy(header));
}

// A figure that is cut between two panels looks whole, and a phone shows no scroll bar.
const overflows = new ResizeObserver((changes) => {
  const cut = changes.map(({ target }) => [target.previousElementSibling, target.scrollWidth > target.clientWidth + 2]);
  for (const [cue, isCut] of cut) cue.hidden = !isCut;
});
for (const box of all(".scroll")) {
  box.before(make("p", { className: "footnote cue", hidden: true }, "Scroll sideways for the rest →"));
  overflows.observe(box);
}

for (const group of all(".examples")) {
  const [form, selects, examples] = [group.querySelector("form"), all("select", group), all("article", group)];
  const fits = (example, select) => !select.value || example.dataset[select.dataset.filter] === select.value;
  followers.push((filters) => {
    for (const select of selects) choose(select, filters.get(select.name));
    sayWhatIsAbsent(form, "These examples have");
    for (const example of examples) example.hidden = !selects.every((select) => fits(example, select));
    form.querySelector("output").textContent = `${examples.filter((each) => !each.hidden).length} of ${examples.length} examples`;
  });
  form.hidden = false;
  form.addEventListener("change", () => setFilters(form));
}

let foldedBeforePrint = [];
addEventListener("beforeprint", () => {
  foldedBeforePrint = all("main details:not([open])");
  for (const part of foldedBeforePrint) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of foldedBeforePrint) part.open = false;
});
