// The plot and the table of outputs. analyses/diagnosis/explorer.py packs their data.

const PAGE = 15;
// analyses/diagnosis/errors.py applies these rules.
const ratingRule = (gap) =>
  "A percentile is a place among all outputs, from 0 for the worst to 100 for the best. Equal values share the middle of their places, so where most ratings are equal, a small step in rating is a large one in percentile. " +
  `The metric is too kind if the score's percentile is ${gap} or more above the rating's, unless the output has the worst score or the best rating. ` +
  `It is too harsh if it is ${gap} or more below, unless the output has the best score or the worst rating.`;
const VOTE_RULE = "The metric is too harsh if an output won and its score is no better than its rival's, and too kind if it lost and its score is no worse.";
const SIDES = { "+": "high", "-": "low", 0: "none" };
// The words hold whichever way a score points. The keys are in addresses, so they stay.
const ERRORS = { high: "too kind", low: "too harsh", none: "no clear error" };
const COLOURS = { high: "#d55e00", low: "#0072b2", none: "#7d8791" };

const FOUR_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const figures = (value) => (value === null ? "–" : value && Math.abs(value) < 1e-5 ? value.toExponential(1) : FOUR_DIGITS.format(value)).replace("-", "−");
const plain = (name) => name.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
const bounds = (values) => [Math.min(...values), Math.max(...values)];

// A judge may have scores of its own for each dimension.
const scoresOf = (data, dimension, metric) => dimension.scores[metric] ?? data.scores[metric];
const reasonOf = (data, dimension, metric, output) => data.reasons[metric][dimension.name]?.[output] ?? data.reasons[metric][""]?.[output];

// Each output of a dimension as one metric sees it, the worst first: its point in the plot, and its error.
function measure(data, dimension, metric) {
  const own = dimension.metrics.indexOf(metric);
  const places = dimension.scorePlaces[own];
  const scoreAt = (at) => scoresOf(data, dimension, metric)[dimension.outputs[at]];
  const rows = dimension.outputs.flatMap((output, at) => {
    const [place, rival, error] = [places[at], dimension.rival?.[at], SIDES[dimension.errors[own][at]]];
    if (place === null || rival === null || (dimension.rival && places[rival] === null)) return [];
    const gap = place - (dimension.rival ? places[rival] : dimension.ratingPlace[at]);
    const row = { at, output, rival, place, error, x: dimension.rating[at], y: scoreAt(at), size: (error === "none" ? 0 : 100) + Math.abs(gap) };
    if (!dimension.rival) return [row];
    const [wins, losses] = [dimension.wins[at], dimension.losses[at]];
    return [{ ...row, x: wins + losses ? wins / (wins + losses) : 0.5, y: row.y - scoreAt(rival) }];
  });
  return rows.sort((a, b) => b.size - a.size);
}

function axis(values, start, end) {
  let [low, high] = bounds(values);
  const margin = (high - low || Math.abs(high) || 1) * 0.06;
  [low, high] = [low - margin, high + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((times) => times * power * 6 >= high - low);
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high && ticks.length < 9; count++) ticks.push(count * step + 0);
  return { ticks, at: (value) => +(start + ((value - low) / (high - low)) * (end - start)).toFixed(1) };
}

function scatter(rows, shown, chosen, labels, width) {
  const height = 320;
  const ratings = [...new Set(rows.map((row) => row.x))].sort((a, b) => a - b);
  const nearest = Math.min(...ratings.slice(1).map((rating, at) => rating - ratings[at]), Math.abs(ratings[0]) + ratings.at(-1) - ratings[0] || 1);
  const spread = ratings.length < 30 ? 0.3 * nearest : 0;
  const x = axis([ratings[0] - spread, ratings.at(-1) + spread], 62, width - 8);
  const y = axis(rows.map((row) => row.y), height - 42, 26);
  if (ratings.length < 6) x.ticks = ratings;
  const text = (attributes, words) => shape("text", { "text-anchor": "middle", ...attributes }, words);
  const line = (x1, y1, x2, y2) => shape("line", { x1, y1, x2, y2, stroke: "#e6eaee" });
  const across = (row) => x.at(row.x + spread * (((row.output * 0.618034) % 1) * 2 - 1));
  const point = (row) => {
    const circle = { cx: across(row), cy: y.at(row.y), r: 2.8, fill: COLOURS[row.error], "fill-opacity": 0.65, "data-output": row.output };
    return shape("circle", row === chosen ? { ...circle, r: 6, "fill-opacity": 1, stroke: "#1c232b", "stroke-width": 2 } : circle);
  };
  // The outputs that the filters leave out are one pale path, which is quick to draw.
  const others = rows.filter((row) => !shown.has(row)).map((row) => `M${across(row)} ${y.at(row.y)}h0`);
  const legend = Object.keys(ERRORS).map((error, at) =>
    shape("tspan", { fill: COLOURS[error], dx: at ? 14 : 0 }, `● ${ERRORS[error]}`),
  );
  return shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": labels.join(" and "), "font-size": 12, "font-family": "sans-serif" },
    shape("rect", { width, height, fill: "#fff" }),
    shape("text", { x: width < 420 ? 0 : 62, y: 14 }, ...legend),
    ...x.ticks.flatMap((tick) => [line(x.at(tick), 26, x.at(tick), height - 42), text({ x: x.at(tick), y: height - 27 }, figures(tick))]),
    ...y.ticks.flatMap((tick) => [line(62, y.at(tick), width - 8, y.at(tick)), text({ x: 57, y: y.at(tick) + 4, "text-anchor": "end" }, figures(tick))]),
    text({ x: (width + 54) / 2, y: height - 7 }, labels[0]),
    text({ transform: `translate(12 ${height / 2 - 8}) rotate(-90)` }, labels[1]),
    shape("path", { d: others.join(""), stroke: "#e2e6ea", "stroke-width": 5.6, "stroke-linecap": "round" }),
    ...[...shown].filter((row) => row !== chosen).concat(chosen ?? []).map(point),
  );
}

// The stretches are plain and marked in turn. Their lengths count code points, as Python does.
function marked(text, lengths) {
  if (!lengths) return [text];
  const characters = [...text];
  const pieces = [...lengths.map((length) => characters.splice(0, length).join("")), characters.join("")];
  return pieces.map((piece, at) => (at % 2 ? make("mark", {}, piece) : piece));
}

// A search does not mind case, the kind of minus, or how lines are broken.
const folded = (text) => plain(text).normalize("NFKC").toLowerCase().replaceAll("−", "-").replace(/\s+/g, " ");

// What a reader sees of an element. `innerText` would need it to be laid out.
function wordsIn(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const words = [...node.childNodes].map(wordsIn).join("");
  return ["mark", "bdi"].includes(node.localName) ? words : ` ${words} `;
}

function describe(data, dimension, metric, output, label, withItem) {
  const text = (column) => data.texts[data[column][output]];
  const [why, reference, ownSpans, referenceSpans] = reasonOf(data, dimension, metric, output) ?? [];
  const [references, count] = [data.references[output].map((code) => data.texts[code]), data.referenceCount[output]];
  const lines = [];
  const add = (name, pieces, className = "") => lines.push(make("dt", {}, name), make("dd", { dir: "auto", className }, ...pieces));
  if (withItem && text("source")) add("Source", [text("source")], "why");
  if (text("candidate") || references.length) add(label, text("candidate") ? marked(text("candidate"), ownSpans) : ["(empty)"]);
  if (reference) add(count > 1 ? `Closest of ${count} references` : "Reference", marked(data.texts[reference], referenceSpans));
  else if (withItem && references.length) {
    const name = count > references.length ? `References, ${references.length} of ${count}` : count > 1 ? "References" : "Reference";
    add(name, references.map((each) => make("div", { dir: "auto" }, each)));
  }
  if (text("comments")) add("Raters' comments", [text("comments")]);
  if (why) add("Why", [data.texts[why]], "why reason");
  const named = (kind) => (text(kind) ? [text(kind).startsWith(kind) ? "" : `${kind} `, make("bdi", { className: kind }, text(kind).slice(0, 80)), ", "] : []);
  return { place: [...named("system"), ...named("item"), `row ${data.row[output]}`], list: make("dl", {}, ...lines) };
}

function tableRow(data, dimension, metric, row) {
  const number = (value, below) => make("td", { className: "number" }, value, make("small", {}, below));
  const own = describe(data, dimension, metric, row.output, "Output", true);
  const tag = make("span", { className: `tag ${row.error}` }, ERRORS[row.error]);
  const first = make("td", { className: "text" }, make("p", { className: "facts" }, tag, " ", ...own.place), own.list);
  const score = figures(scoresOf(data, dimension, metric)[row.output]);
  let cells = [number(score, `percentile ${row.place}`), number(figures(row.x), `percentile ${dimension.ratingPlace[row.at]}`)];
  if (dimension.rival) {
    const output = dimension.outputs[row.rival];
    const rival = describe(data, dimension, metric, output, "Its rival", false);
    first.append(make("p", { className: "facts" }, "against ", ...rival.place), rival.list);
    const [wins, losses] = [dimension.wins[row.at], dimension.losses[row.at]];
    const outcome = wins > losses ? "won" : wins < losses ? "lost" : "tied";
    cells = [number(score, `rival ${figures(scoresOf(data, dimension, metric)[output])}`), number(outcome, `${wins} to ${losses}`)];
  }
  const element = make("tr", {}, first, ...cells);
  element.dataset.output = row.output;
  return element;
}

// What is copied or saved of an output, by column.
function record(data, dimension, metric, row) {
  const text = (column, output = row.output) => data.texts[data[column][output]];
  const own = (output, prefix = "") => ({
    [`${prefix}system`]: text("system", output),
    [`${prefix}row`]: data.row[output],
    [`${prefix}candidate`]: text("candidate", output),
    [`${prefix}score`]: scoresOf(data, dimension, metric)[output],
    [`${prefix}explanation`]: data.texts[reasonOf(data, dimension, metric, output)?.[0] ?? 0],
  });
  return {
    dimension: dimension.name,
    metric: data.metrics[metric],
    error: ERRORS[row.error],
    item: text("item"),
    source: text("source"),
    references: JSON.stringify(data.references[row.output].map((code) => data.texts[code])),
    reference_count: data.referenceCount[row.output],
    ...own(row.output),
    ...(dimension.rival
      ? { wins: dimension.wins[row.at], losses: dimension.losses[row.at], ...own(dimension.outputs[row.rival], "rival_") }
      : { score_percentile: row.place, rating: row.x, rating_percentile: dimension.ratingPlace[row.at] }),
  };
}

function explore(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  const [form, plot, body, more] = ["form", ".plot", "tbody", ".more"].map((part) => root.querySelector(part));
  const controls = form.elements;
  let [state, listed, measured] = [null, PAGE, {}];

  // The rows are kept while the filters change, since each remembers its words for a search.
  function rowsOf(dimension, metric) {
    if (measured.dimension !== dimension || measured.metric !== metric) measured = { dimension, metric, rows: measure(data, dimension, metric) };
    return measured.rows;
  }

  function offer(select, options, wanted, any) {
    const values = options.map(([value]) => value).join("\n");
    if (select.dataset.values !== values) {
      select.replaceChildren(...[...(any ? [["", "all"]] : []), ...options].map(([value, name]) => new Option(plain(name ?? value), value)));
      select.dataset.values = values;
    }
    choose(select, wanted);
    select.parentElement.hidden = options.length < 2 && !select.querySelector(".absent");
    return options.findIndex(([value]) => value === select.value);
  }

  function show(filters) {
    const wanted = (name) => filters.get(name) || null;
    // Under a dimension that is not here, the other filters still need something to offer.
    const dimension = data.dimensions[offer(controls.dimension, data.dimensions.map(({ name }) => [name]), wanted("dimension"))] ?? data.dimensions[0];
    controls.dimension.disabled = controls.dimension.length < 2;
    const metric = dimension.metrics[offer(controls.metric, dimension.metrics.map((at) => [data.metrics[at]]), wanted("metric"))] ?? dimension.metrics[0];
    const systems = [...new Set(dimension.outputs.map((output) => data.texts[data.system[output]]))].filter(Boolean);
    systems.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
    const system = systems[offer(controls.system, systems.map((name) => [name]), wanted("system"), true)];
    const slice = dimension.slices[offer(controls.slice, dimension.slices.map(({ key, name }) => [key, name]), wanted("slice"), true)];
    choose(controls.error, wanted("error"));
    for (const control of [controls.search, controls.output]) {
      if (control.value !== (wanted(control.name) ?? "")) control.value = wanted(control.name) ?? "";
    }

    const rows = form.querySelector(".absent") ? [] : rowsOf(dimension, metric);
    const chosen = rows.find((row) => String(row.output) === wanted("output"));
    const where = data.dimensions.length > 1 && !controls.dimension.querySelector(".absent") ? `For ${plain(dimension.name)}, this page has` : "This page has";
    sayWhatIsAbsent(form, where, wanted("output") && rows.length && !chosen ? [`output “${wanted("output")}”`] : []);

    const [inSlice, words] = [new Set(slice?.outputs), folded(controls.search.value).trim()];
    const matching = rows.filter(
      (row) =>
        (!system || data.texts[data.system[row.output]] === system) &&
        (!slice || inSlice.has(row.at)) &&
        (!controls.error.value || row.error === controls.error.value) &&
        (!words || (row.words ??= folded(wordsIn(tableRow(data, dimension, metric, row)))).includes(words)),
    );
    let order = matching;
    if (dimension.rival) {
      // A pair is listed once, from the side of its winner if both sides match.
      const byPlace = new Map(matching.map((row) => [row.at, row]));
      const isTwin = (row, twin) => twin?.rival === row.at && (twin.x - row.x || row.at - twin.at) > 0;
      order = order.filter((row) => !isTwin(row, byPlace.get(row.rival)));
    }
    const [filtered, count] = [order, order.length];
    body.closest("figure").allRows = () => {
      const fields = (row) => record(data, dimension, metric, row);
      const written = (value) => (typeof value === "string" ? inert(value) : String(value ?? ""));
      return rows.length ? [Object.keys(fields(rows[0])), ...filtered.map((row) => Object.values(fields(row)).map(written))] : [];
    };
    const fileName = ["outputs", ...all("select", form).map((select) => select.value)].join(" ").match(/[\p{L}\p{N}]+/gu).join("-");
    for (const figure of all("figure", root)) figure.dataset.name = fileName.slice(0, 80);
    if (chosen) order = [chosen, ...order.filter((row) => row !== chosen)];

    const name = plain(data.metrics[metric]);
    const [scoreDirection, ratingDirection] = [dimension.scoreDirections[metric], dimension.ratingDirection];
    const labels = dimension.rival
      ? ["share of votes won against its rival", `${name} minus the rival's${scoreDirection}`]
      : [`rating${dimension.name === "rating" ? "" : `: ${plain(dimension.name)}`}${ratingDirection}`, `score: ${name}${scoreDirection}`];
    plot.parentElement.hidden = !rows.length;
    plot.replaceChildren(rows.length ? scatter(rows, new Set(matching), chosen, labels, Math.max(240, Math.min(innerWidth - 32, 760))) : "");
    plot.nextElementSibling.textContent =
      "Each point is an output: click one to read it. Points that would share a column are spread sideways. " +
      (dimension.rival ? VOTE_RULE : ratingRule(data.smallestGap));
    const [scoreHeader, ratingHeader] = all("th.number", root);
    scoreHeader.replaceChildren("Score", make("small", {}, scoreDirection));
    ratingHeader.replaceChildren(dimension.rival ? "Votes" : "Rating", make("small", {}, ratingDirection));
    body.replaceChildren(...order.slice(0, listed).map((row) => tableRow(data, dimension, metric, row)));
    if (chosen) body.rows[0].className = "chosen";
    more.hidden = order.length <= listed;
    const noun = `${dimension.rival ? "pair" : "output"}${count === 1 ? "" : "s"}`;
    const said = [`${count.toLocaleString("en")} ${noun}, the largest errors first.`];
    if (body.querySelector("mark")) said.push("Marked words match between the output and the reference shown.");
    if (!Object.keys(data.reasons[metric]).length) said.push(`The results hold no reasons for ${name}.`);
    else if (all("tr", body).some((row) => !row.querySelector(".reason"))) said.push("To keep the page small, only the largest errors have a reason.");
    root.querySelector("output").textContent = count ? said.join(" ") : "No output fits all these filters.";
  }

  root.hidden = false;
  followers.push((filters) => {
    if (state !== filters.toString()) {
      [state, listed] = [filters.toString(), PAGE];
      show(filters);
    }
  });
  // Typing makes one step of history, however many letters it takes.
  form.addEventListener("input", ({ target }) => {
    const isTyping = target === controls.search && address().filters.has("search");
    controls.output.value = "";
    setFilters(form, isTyping);
  });
  plot.addEventListener("click", ({ target }) => {
    if (!target.dataset.output) return;
    controls.output.value = target.dataset.output;
    setFilters(form);
  });
  for (const [event, isOver] of [["mouseover", true], ["mouseout", false]]) {
    body.addEventListener(event, ({ target }) => plot.querySelector(`[data-output="${target.closest("tr")?.dataset.output}"]`)?.classList.toggle("lit", isOver));
  }
  more.addEventListener("click", () => {
    listed *= 4;
    show(address().filters);
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== (width = innerWidth)) show(address().filters);
  });
}

all(".explorer").forEach(explore);
