// Buttons that copy or save each table and figure.

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// As in the CSV files, text that a spreadsheet would run goes behind an apostrophe.
const inert = (text) => (/^'*(?![+-]\d+(\.\d+)?$)[=+\-@\t\r]/.test(text) ? `'${text}` : text);

// The fields that render/spreadsheet.py made, in the order in which the reader has sorted the rows.
function fieldsOf(figure) {
  const [headings, ...fields] = JSON.parse(figure.dataset.fields);
  const byRow = new Map(all("tbody tr", figure).map((row, at) => [row, fields[at]]));
  return () => [headings, ...all("tbody tr", figure).map((row) => byRow.get(row))];
}

function tableText(figure, separator) {
  const quoted = (text) => (text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return figure.allRows().map((row) => row.map(quoted).join(separator) + "\n").join("");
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
  const { fields, latex } = figure.dataset;
  const named = (suffix) => `${figure.dataset.name}.${suffix}`;
  // The explorer gives its table this function, and a name, for each view.
  if (fields) figure.allRows = fieldsOf(figure);
  const actions = figure.classList.contains("table")
    ? {
        Copy: () => navigator.clipboard.writeText(tableText(figure, "\t")),
        ...(latex && { "Copy LaTeX": () => navigator.clipboard.writeText(`${LATEX_PREAMBLE}\n${JSON.parse(latex)}`) }),
        "Save CSV": () => save(named("csv"), new Blob([tableText(figure, ",")], { type: "text/csv" })),
      }
    : {
        Copy: () => navigator.clipboard.write([new ClipboardItem({ "image/png": pngOf(figure) })]),
        "Save SVG": () => save(named("svg"), new Blob([svgOf(figure)], { type: "image/svg+xml" })),
        "Save PNG": async () => save(named("png"), await pngOf(figure)),
      };
  const status = make("span", { role: "status" });
  const buttons = Object.entries(actions).map(([label, act]) => {
    const onclick = async () => {
      try {
        await act();
        status.textContent = label.startsWith("Copy") ? "Copied." : "";
      } catch {
        status.textContent = "This browser does not allow that.";
      }
    };
    return make("button", { type: "button", onclick }, label);
  });
  figure.append(make("div", { className: "actions" }, ...buttons, status));
}
