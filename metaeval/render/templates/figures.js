// Where a figure would be too small to read, it is cut between its panels and the pieces are
// stacked, each beside the names of its rows. `Cuts` in drawing.py says where. Lengths are in points.

const SMALLEST_SCALE = 0.8;
const PIXELS_PER_POINT = 4 / 3;

// Parts of the picture, as [left, width], side by side.
function piece(image, whole, top, height, parts) {
  const shape = (tag, attributes, ...children) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  };
  let x = 0;
  const windows = parts.filter(([, width]) => width).map(([left, width]) => {
    x += width;
    const picture = shape("image", { href: image.src, ...whole });
    return shape("svg", { x: x - width, width, height, viewBox: `${left} ${top} ${width} ${height}` }, picture);
  });
  return shape("svg", { width: x * PIXELS_PER_POINT, viewBox: `0 0 ${x} ${height}` }, ...windows);
}

function piecesOf(image, room) {
  const svg = new DOMParser().parseFromString(atob(image.src.split(",")[1]), "image/svg+xml").documentElement;
  const whole = { width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };
  const { legend, names, cell, cells_by_row: rows } = JSON.parse(svg.querySelector("coverage").textContent);
  const most = Math.max(1, Math.floor((room / PIXELS_PER_POINT / SMALLEST_SCALE - names) / cell[0]));
  const pieces = legend[1] ? [piece(image, whole, 0, legend[1], [[0, legend[0]]])] : [];
  rows.forEach((count, row) => {
    const across = Math.ceil(count / Math.ceil(count / most));
    for (let first = 0; first < count; first += across) {
      const cells = [names + first * cell[0], Math.min(across, count - first) * cell[0]];
      pieces.push(piece(image, whole, legend[1] + row * cell[1], cell[1], [[0, names], cells]));
    }
  });
  // One scale for all, so that their rows and axes line up.
  const widths = pieces.map((each) => Number(each.getAttribute("width")));
  const scale = Math.min(1, room / Math.max(...widths));
  pieces.forEach((each, at) => each.setAttribute("width", Math.floor(widths[at] * scale)));
  return pieces;
}

for (const image of document.querySelectorAll("figure img")) {
  const stack = make("div", { className: "stack", role: "img", ariaLabel: image.alt });
  image.after(stack);
  let shownAt = 0;
  new ResizeObserver(() => {
    const room = stack.clientWidth;
    if (!room || room === shownAt) return;
    shownAt = room;
    const fits = room >= SMALLEST_SCALE * image.getAttribute("width");
    stack.ariaHidden = fits;
    // Later, since changing the height of what is being observed is reported as an error.
    requestAnimationFrame(() => stack.replaceChildren(...(fits ? [] : piecesOf(image, room))));
  }).observe(stack);
}
