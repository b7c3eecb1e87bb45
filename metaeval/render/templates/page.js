// The address is "#section?filter=value&...". Every change goes through it, so Back undoes it.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const followers = [];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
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
  for (let part = target; part; part = part.parentElement) if (part.localName === "details") part.open = true;
  for (const link of all("nav a")) {
    if (link.hash === `#${section}`) link.setAttribute("aria-current", "location");
    else link.removeAttribute("aria-current");
  }
  if (scroll) target?.scrollIntoView();
  return target;
}

function setFilters(form, changes, replace = false) {
  const { filters } = address();
  for (const [name, value] of Object.entries(changes)) filters.set(name, value);
  for (const name of ["system", "slice", "error", "search", "output"]) if (!filters.get(name)) filters.delete(name);
  go(form.closest("section, details").id, filters, replace);
  follow(false);
}

function choose(select, value) {
  select.value = value;
  if (value === null || select.selectedIndex < 0) select.selectedIndex = 0;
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
  go(section, query.length ? new URLSearchParams(query.join("?")) : address().filters);
  fitContents();
  const target = follow();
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
  const fits = (example, select, value = select.value) => !value || example.dataset[select.dataset.filter] === value;
  followers.push((filters) => {
    const [metric, kind] = selects;
    choose(metric, filters.get(metric.name));
    const own = examples.filter((example) => fits(example, metric));
    for (const option of kind.options) option.disabled = !own.some((example) => fits(example, kind, option.value));
    choose(kind, filters.get(kind.name));
    if (kind.selectedOptions[0].disabled) kind.selectedIndex = 0;
    for (const example of examples) example.hidden = !selects.every((select) => fits(example, select));
    form.querySelector("output").textContent = `${examples.filter((each) => !each.hidden).length} of ${examples.length} examples`;
  });
  form.hidden = false;
  form.addEventListener("change", ({ target }) => setFilters(form, { [target.name]: target.value }));
}

let foldedBeforePrint = [];
addEventListener("beforeprint", () => {
  foldedBeforePrint = all("main details:not([open])");
  for (const part of foldedBeforePrint) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of foldedBeforePrint) part.open = false;
});
