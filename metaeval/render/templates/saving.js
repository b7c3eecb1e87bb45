// Buttons that copy or save each table and figure.

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// As in the CSV files, text that a spreadsheet would run goes behind an apostrophe.
const inert = (text) => (/^'*(?![+-]\d+(\.\d+)?$)[=+\-@\t\r]/.test(text) ? `'${text}` : text);

function shownRows(figure) {
  const fields = (cell) => {
    const text = cell.innerText.replace(/[\u2068\u2069]/g, "").replace(/\s+/g, " ").trim();
    return [cell.matches("td:not(.text, .long)") ? text.replaceAll("−", "-") : inert(text), ...Array(cell.colSpan - 1).fill("")];
  };
  return all("tr", figure).map((row) => [...row.cells].flatMap(fields));
}

// A table that shows only part of what it holds gives its figure a function, `allRows`.
function tableText(figure, separator) {
  const quoted = (text) => (text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return (figure.allRows?.() ?? shownRows(figure)).map((row) => row.map(quoted).join(separator) + "\n").join("");
}

function svgOf(figure) {
  const image = figure.querySelector("img");
  if (!image) return new XMLSerializer().serializeToString(figure.querySelector("svg"));
  return new TextDecoder().decode(Uint8Array.from(atob(image.src.split(",")[1]), (byte) => byte.charCodeAt(0)));
}

async function pngOf(figure) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svgOf(figure))}` });
  await image.decode();
  const canvas = make("canvas", { width: 3 * image.naturalWidth, height: 3 * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

for (const figure of all("figure")) {
  const name = figure.dataset.name;
  const actions = figure.classList.contains("table")
    ? {
        Copy: () => navigator.clipboard.writeText(tableText(figure, "\t")),
        "Save CSV": () => save(`${name}.csv`, new Blob([tableText(figure, ",")], { type: "text/csv" })),
      }
    : {
        Copy: () => navigator.clipboard.write([new ClipboardItem({ "image/png": pngOf(figure) })]),
        "Save SVG": () => save(`${name}.svg`, new Blob([svgOf(figure)], { type: "image/svg+xml" })),
        "Save PNG": async () => save(`${name}.png`, await pngOf(figure)),
      };
  const status = make("span", { role: "status" });
  const buttons = Object.entries(actions).map(([label, act]) => {
    const onclick = async () => {
      try {
        await act();
        status.textContent = label === "Copy" ? "Copied." : "";
      } catch {
        status.textContent = "This browser does not allow that.";
      }
    };
    return make("button", { type: "button", onclick }, label);
  });
  figure.append(make("div", { className: "actions" }, ...buttons, status));
}
