"use strict";
// page.py packs the sheet, and formats/rating_sheet.py reads the file that is saved here.

const $ = (id) => document.getElementById(id);
const sheet = JSON.parse($("sheet").textContent);
const { dimensions, steps, texts } = sheet;
const SKIPPED = "skipped";
const NOUN = sheet.pairs ? "pair" : "output";
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Storage. Each answer has an entry of its own and is read afresh, so that tabs never undo each other.

const unkept = new Map(); // What the browser refused to keep.

function read(...path) {
  const key = JSON.stringify(["metaeval", sheet.token, ...path]);
  try {
    return JSON.parse(unkept.get(key) ?? localStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(value, ...path) {
  const key = JSON.stringify(["metaeval", sheet.token, ...path]);
  try {
    localStorage.setItem(key, JSON.stringify(value));
    unkept.delete(key);
  } catch {
    unkept.set(key, JSON.stringify(value));
  }
  $("no-storage").hidden = !unkept.size;
}

// A reload goes on with the rater of this tab. A new tab asks.
function raterOfTab(name) {
  try {
    if (name) sessionStorage.setItem(sheet.token, name);
    return sessionStorage.getItem(sheet.token);
  } catch {
    return null;
  }
}

const idOf = (name) => name.toLowerCase();
const answerOf = (row, name = rater) => read(idOf(name), row.id) ?? { values: dimensions.map(() => ""), comment: "", time: 0 };
const isDone = (answer) => answer.values.every(Boolean);
const unsaved = (name = rater) => sheet.rows.filter((row) => answerOf(row, name).isUnsaved).length;
const change = (row, changes) => write({ ...answerOf(row), ...changes, time: Date.now(), isUnsaved: true }, idOf(rater), row.id);

// The order. A rater's is the same on every computer, and an item's outputs follow each other.

let rater = null;
let order = [];
let [at, dimension] = [0, 0];
let shown = null;

// FNV-1a, with MurmurHash3's finalizer.
function chance(...parts) {
  let hash = 0x811c9dc5;
  for (const letter of [sheet.token, idOf(rater), ...parts].join(" ")) hash = Math.imul(hash ^ letter.codePointAt(0), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

// Each rater has sides of their own too. A vote is kept by the key's sides.
const isFlipped = (row) => sheet.pairs && chance("side", row.id) < 0.5;
const turned = (row, value) => (isFlipped(row) && { A: "B", B: "A" }[value]) || value;

function begin(typed) {
  const name = typed.normalize("NFC").trim().replace(/\s+/g, " ");
  if (!name) return;
  const raters = read("raters") ?? [];
  rater = raters.find((known) => idOf(known) === idOf(name)) ?? name;
  write([...new Set([...raters, rater])], "raters");
  raterOfTab(rater);
  const places = new Map(sheet.rows.map((row) => [row, [chance("item", row.item), chance("row", row.id)]]));
  order = [...sheet.rows].sort((a, b) => places.get(a)[0] - places.get(b)[0] || places.get(a)[1] - places.get(b)[1]);
  shown = null;
  goToFirst((value) => !value);
}

function goToFirst(isWanted) {
  const found = order.findIndex((row) => answerOf(row).values.some(isWanted));
  if (found < 0) go(order.length, 0);
  else go(found, answerOf(order[found]).values.findIndex(isWanted));
}

// Rating

function rate(value) {
  const { values } = answerOf(order[at]);
  values[dimension] = turned(order[at], value);
  change(order[at], { values: value === SKIPPED ? values.map((each) => each || SKIPPED) : values });
  if (value === SKIPPED) go(at + 1, 0);
  else forward();
}

const forward = () => (dimension + 1 < dimensions.length ? go(at, dimension + 1) : go(at + 1, 0));
const back = () => (dimension ? go(at, dimension - 1) : at && go(at - 1, dimensions.length - 1));

// A number's key is that number. Where some are negative or long, digits would mislead.
function keysOfSteps() {
  if (sheet.pairs) return "atb";
  if (/^\d$/.test(steps[0]) && steps.every((step, place) => Number(step) === Number(steps[0]) + place)) {
    return `${"0123456789".slice(steps[0])}${steps[0] === "0" ? "" : "0"}qwertyuiop`;
  }
  return steps.every(isFinite) ? "qwertyuiopdfghjkl" : "1234567890qwertyuiop";
}
const KEYS = keysOfSteps();

// What is shown. Users' text only ever becomes a text node.

function screen(...ids) {
  for (const id of ["loading", "start", "bar", "work", "controls", "end"]) $(id).hidden = !ids.includes(id);
}

function showStart() {
  screen("start");
  $("size").textContent = `${sheet.name}: ${counted(sheet.rows.length, NOUN)}`;
  const buttons = (read("raters") ?? []).map((name) => {
    const done = sheet.rows.filter((row) => isDone(answerOf(row, name))).length;
    const state = ` (${done} done${unsaved(name) ? ", not all saved to a file" : ""})`;
    return make("button", { onclick: () => begin(name) }, "Continue as ", make("bdi", {}, name), state);
  });
  $("raters").replaceChildren(...buttons);
  $("name").value = "";
  (buttons.find((button) => button.firstElementChild.textContent === rater) ?? $("name")).focus({ preventScroll: true });
}

function go(place, wanted) {
  [at, dimension] = [place, wanted];
  const row = order[at];
  screen("bar", ...(row ? ["work", "controls"] : ["end"]));
  if (row && row !== shown) showTexts(row);
  if (row) showControls(row);
  shown = row;
  showProgress();
  // The arrow keys scroll what has the focus.
  const reading = $("input").scrollHeight > $("input").clientHeight ? "input" : "output";
  const wantsTyping = !steps.length && matchMedia("(hover: hover)").matches;
  $(!row ? "end" : wantsTyping ? "number" : reading).focus({ preventScroll: true });
  if (row && wantsTyping) $("number").select();
}

// Most of its words decide a paragraph's direction. By the first alone, "Zoom" would garble a Hebrew one.
function paragraph(text) {
  const words = text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  const lead = 2 * words.filter((word) => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefe]/.test(word)).length - words.length;
  return make("div", { dir: lead > 0 ? "rtl" : "auto" }, text);
}

function showTexts(row) {
  const text = (code, kind = "") => make("div", { className: `text ${kind}` }, ...(texts[code].match(/[^\n]*\n|[^\n]+/g) ?? []).map(paragraph));
  const onclick = ({ target }) => target.classList.toggle("whole");
  const isSameInput = shown?.item === row.item && shown.source === row.source && shown.image === row.image;
  if (!isSameInput) {
    $("input").replaceChildren(
      ...(row.image ? [make("img", { src: $(`image-${row.image}`).textContent, alt: "The image of this input", onclick })] : []),
      ...(row.source ? [make("h2", {}, "Source"), text(row.source)] : []),
    );
    $("input").scrollTop = $("work").scrollTop = 0;
  }
  const outputs = isFlipped(row) ? [...row.outputs].reverse() : row.outputs;
  const title = (side) => (sheet.pairs ? `Output ${"AB"[side]}` : "Output") + (isSameInput && !side ? ", for the same input" : "");
  $("output").replaceChildren(
    ...outputs.flatMap((code, side) => [make("h2", {}, title(side)), text(code, "rated")]),
    ...(row.references.length ? [make("h2", {}, row.references.length > 1 ? "References" : "Reference")] : []),
    ...row.references.map((code) => text(code, "reference")),
  );
  $("output").scrollTop = 0;
  // Below a long source, bring the whole output into view, or else its start.
  if (isSameInput) for (const place of [2 * outputs.length - 1, 0]) $("output").children[place].scrollIntoView({ block: "nearest" });
}

function showControls(row) {
  const answer = answerOf(row);
  const values = answer.values.map((value) => turned(row, value));
  const tabs = dimensions.map((name, place) => {
    const tab = make("button", { onclick: () => go(at, place) }, make("bdi", {}, name), values[place] && ": ", make("bdi", {}, values[place]));
    tab.setAttribute("aria-current", place === dimension);
    return tab;
  });
  const [worst, best] = sheet.lowerIsBetter.includes(dimensions[dimension]) ? [...(sheet.range ?? [])].reverse() : (sheet.range ?? []);
  const hint = sheet.pairs ? "Which is better?" : sheet.range ? `${worst} is worst, ${best} is best` : "";
  $("dimensions").replaceChildren(...tabs, make("small", {}, hint));
  const buttons = steps.map((step, place) => {
    const key = KEYS[place] && KEYS[place] !== step.toLowerCase() ? [make("kbd", {}, KEYS[place].toUpperCase()), " "] : [];
    // The second half of a double click would rate what has not been read.
    const button = make("button", { value: step, onclick: ({ detail }) => detail < 2 && rate(step) }, ...key, make("bdi", {}, step));
    button.setAttribute("aria-pressed", step === values[dimension]);
    return button;
  });
  $("steps").replaceChildren(...buttons);
  $("steps").setAttribute("aria-label", dimensions[dimension]);
  $("number").value = isFinite(values[dimension]) ? values[dimension] : "";
  $("slider").value = $("number").value;
  $("comment").value = answer.comment;
  $("back").disabled = !at && !dimension;
  $("next").disabled = !values[dimension];
}

function showProgress() {
  const answers = order.map((row) => answerOf(row));
  const count = (holds) => answers.filter(holds).length;
  const [done, skipped, toSave] = [count(isDone), count(({ values }) => values.includes(SKIPPED)), count((answer) => answer.isUnsaved)];
  const hasWork = answers.some((answer) => answer.time);
  $("position").textContent = `${Math.min(at + 1, order.length)} of ${order.length}`;
  Object.assign($("progress"), { value: done, max: order.length });
  $("status").replaceChildren(make("bdi", {}, rater), ...(toSave ? [`: ${toSave} not saved`, make("span", { className: "wide" }, " to a file")] : [hasWork ? ": all saved" : ""]));
  $("status").className = toSave ? "unsaved" : "";
  $("save").disabled = !hasWork;
  const left = count(({ values }) => values.some((value) => !value || value === SKIPPED));
  $("outcome").textContent = `You rated ${order.length - left} of ${counted(order.length, NOUN)}${skipped ? `, and skipped ${skipped}` : ""}.`;
  $("handing").textContent = toSave ? "Now save your ratings to a file, and hand that in." : `Hand in ${fileName()}, from your downloads. Thank you.`;
  $("revisit").hidden = !left;
}

// The file: a rating sheet in CSV. As in files.py, no cell may be a formula to a spreadsheet.

const FORMULA = /^'*(?![+-]\d+(\.\d+)?$)[=+\-@\t\r]/;
const quoted = (text) => `"${(FORMULA.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
const unescaped = (text) => (text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text);
const fileName = () => `${sheet.name}-${rater.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.csv`;

function save() {
  const lines = [["sheet_id", "rater", ...dimensions, "comment", "rated_at", ...(sheet.pairs ? ["shown_first"] : [])]];
  for (const row of sheet.rows) {
    const { values, comment, time } = answerOf(row);
    lines.push([row.id, rater, ...values, comment, time ? new Date(time).toISOString() : "", ...(sheet.pairs ? [turned(row, "A")] : [])]);
  }
  const file = new Blob(["\ufeff", ...lines.map((cells) => `${cells.map(quoted)}\r\n`)], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: fileName() }).click();
  for (const row of sheet.rows) if (answerOf(row).isUnsaved) write({ ...answerOf(row), isUnsaved: false }, idOf(rater), row.id);
  showProgress();
}

// A record for each line. A spreadsheet may have saved it again, with semicolons.
function parse(text) {
  const mark = /^"?sheet_id"?([,;\t])/.exec(text)?.[1];
  if (!mark) throw new Error("it is not a file of ratings");
  const lines = [[]];
  for (const [, inQuotes, bare, end] of text.matchAll(new RegExp(`(?:"((?:[^"]|"")*)"|([^${mark}\r\n]*))(${mark}|\r?\n|$)`, "g"))) {
    lines.at(-1).push(unescaped(inQuotes?.replaceAll('""', '"') ?? bare));
    if (end !== mark) lines.push([]);
  }
  const [header, ...rest] = lines.filter((cells) => cells.some(Boolean));
  return rest.map((cells) => new Map(header.map((name, place) => [name, cells[place] ?? ""])));
}

// All of a file is taken, or none. Of two answers, the later one stays.
function load(text) {
  const [records, rows] = [parse(text), new Map(sheet.rows.map((row) => [row.id, row]))];
  const name = records[0]?.get("rater")?.trim();
  if (!records.every((record) => rows.has(record.get("sheet_id")))) throw new Error("it belongs to another sheet");
  if (!name || records.some((record) => record.get("rater").trim() !== name)) throw new Error("it does not name one rater");
  const isAllowed = (value) => ["", SKIPPED, ...steps].includes(value) || (!steps.length && sheet.range[0] <= value && value <= sheet.range[1]);
  const faulty = records.find((record) => !dimensions.every((each) => isAllowed(record.get(each))));
  if (faulty) throw new Error(`a rating of ${faulty.get("sheet_id")} is not on the scale`);
  for (const record of records) {
    const row = rows.get(record.get("sheet_id"));
    const saved = { values: dimensions.map((each) => record.get(each)), comment: record.get("comment") ?? "", time: Date.parse(record.get("rated_at")) || 1 };
    const [older, newer] = [answerOf(row, name), saved].sort((a, b) => a.time - b.time);
    const merged = { values: newer.values.map((value, place) => value || older.values[place]), comment: newer.comment || older.comment, time: newer.time };
    const isUnsaved = JSON.stringify([merged.values, merged.comment]) !== JSON.stringify([saved.values, saved.comment]);
    if (merged.comment || merged.values.some(Boolean)) write({ ...merged, isUnsaved }, idOf(name), row.id);
  }
  begin(name);
}

// Events

function onKey(event) {
  // By its place too, for a keyboard that has other letters there, or needs Shift for digits.
  const key = /^[a-z\d]$/i.test(event.key) ? event.key.toLowerCase() : (/^(?:Key|Digit)(.)$/.exec(event.code)?.[1].toLowerCase() ?? event.key);
  if ($("bar").hidden || event.altKey || event.isComposing) return;
  let action;
  if (event.ctrlKey || event.metaKey) action = key === "s" && (() => $("save").click());
  else if (event.target === $("comment")) action = ["Enter", "Escape"].includes(key) && (() => go(at, dimension));
  else if (at === order.length) action = { ArrowLeft: back, Enter: event.target === $("end") && save }[key];
  else if (steps[KEYS.indexOf(key)]) action = () => rate(steps[KEYS.indexOf(key)]);
  else action = { ArrowLeft: back, ArrowRight: () => $("next").click(), s: () => rate(SKIPPED), c: () => $("comment").focus() }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action();
}

const onSubmit = (id, action) =>
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });

onSubmit("who", () => begin($("name").value));
onSubmit("amount", () => rate(String($("number").valueAsNumber)));
$("save").onclick = $("save-all").onclick = save;
$("back").onclick = $("return").onclick = back;
$("next").onclick = forward;
$("skip").onclick = ({ detail }) => detail < 2 && rate(SKIPPED);
$("menu").onclick = showStart;
$("revisit").onclick = () => goToFirst((value) => !value || value === SKIPPED);
$("comment").oninput = () => {
  change(order[at], { comment: $("comment").value });
  showProgress();
};
$("load").onchange = async ({ target }) => {
  const [file] = target.files;
  try {
    load(await file.text());
    $("problem").hidden = true;
  } catch (error) {
    Object.assign($("problem"), { hidden: false, textContent: `${file.name} was not loaded: ${error.message}.` }).scrollIntoView();
  }
  target.value = "";
};
if (!steps.length) {
  const [min, max] = sheet.range;
  for (const id of ["slider", "number"]) Object.assign($(id), { min, max });
  const digits = Math.max(0, 2 - Math.floor(Math.log10(max - min) + 0.5));
  $("slider").oninput = () => ($("number").value = $("slider").valueAsNumber.toFixed(digits));
  [$("amount").hidden, $("steps").hidden] = [false, true];
}
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  if ($("bar").hidden) return;
  if (order[at]) showControls(order[at]);
  showProgress();
});
addEventListener("beforeunload", (event) => {
  if (unkept.size && read("raters")?.some((name) => unsaved(name))) event.preventDefault();
});

write(true, "opened"); // So that a browser which keeps nothing says so before the work.
if (raterOfTab()) begin(raterOfTab());
else showStart();
