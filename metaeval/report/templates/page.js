"use strict";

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
    const [x, y] = [a.dataset.value, b.dataset.value];
    // Undefined values stay last in both directions.
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
    return sign * (x - y);
  };
  const column = header.cellIndex;
  body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
}

for (const header of document.querySelectorAll("th")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  header.append(button);
  header.addEventListener("click", () => sortBy(header));
}

for (const group of document.querySelectorAll(".examples")) {
  const selects = [...group.querySelectorAll("select")];
  const examples = [...group.querySelectorAll("article")];
  const filter = () => {
    for (const example of examples) {
      example.hidden = selects.some(
        (select) => select.value && !JSON.parse(example.dataset[select.dataset.filter]).includes(select.value),
      );
    }
    const shown = examples.filter((example) => !example.hidden).length;
    group.querySelector("output").textContent = `${shown} of ${examples.length} examples`;
  };
  group.querySelector(".filters").hidden = false;
  group.addEventListener("change", filter);
  filter();
}

const contents = document.querySelector("nav details");
const wide = matchMedia("(min-width: 70rem)");
const fitContents = () => (contents.open = wide.matches);
const unfold = (hash) => {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
};
wide.addEventListener("change", fitContents);
for (const link of contents.querySelectorAll("a")) {
  link.addEventListener("click", () => {
    unfold(link.hash);
    fitContents();
  });
}
fitContents();
if (location.hash) unfold(location.hash);

let foldedBeforePrint = [];
addEventListener("beforeprint", () => {
  foldedBeforePrint = [...document.querySelectorAll("main details:not([open])")];
  for (const part of foldedBeforePrint) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of foldedBeforePrint) part.open = false;
});
