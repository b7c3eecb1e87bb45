// Where a figure would be too small to read, it is cut between its panels and the pieces are
// stacked, each beside the names of its rows. `_cuts` in drawing.py says where. Lengths are in points.

const SMALLEST_SCALE = 0.8;
const PIXELS_PER_POINT = 4 / 3;

// Parts of the picture, as [left, width], side by side.
function piece(image, whole, top, height, parts) {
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
  const { legend, rows } = JSON.parse(svg.querySelector("coverage").textContent);
  const pieces = legend[1] ? [piece(image, whole, 0, legend[1], [[0, legend[0]]])] : [];
  let top = legend[1];
  for (const { bottom, edges } of rows) {
    const [names, count] = [edges[0], edges.length - 1];
    const most = Math.max(1, Math.floor((count * (room / PIXELS_PER_POINT / SMALLEST_SCALE - names)) / (edges[count] - names)));
    const across = Math.ceil(count / Math.ceil(count / most));
    for (let first = 0; first < count; first += across) {
      const cells = [edges[first], edges[Math.min(first + across, count)] - edges[first]];
      pieces.push(piece(image, whole, top, bottom - top, [[0, names], cells]));
    }
    top = bottom;
  }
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
