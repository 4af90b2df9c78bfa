// The bars of a disease's pairs, and its cut-off plot.

// Wilson's 95% interval.
function interval(share, size) {
  const spread = 1.96 ** 2 / size;
  const reach = Math.sqrt(spread * share * (1 - share) + spread ** 2 / 4);
  return [-reach, reach].map((offset) => (share + spread / 2 + offset) / (1 + spread));
}

function shareBar(share, [low, high], elsewhere) {
  const at = (value) => `${(100 * value).toFixed(2)}%`;
  const label = `95% interval ${percent(low)} to ${percent(high)}; ${percent(elsewhere)} of other cases`;
  return svg(
    "svg",
    { class: "bar", role: "img", "aria-label": label },
    svg("title", {}, label),
    svg("rect", { class: "track", y: 2, width: "100%", height: 14, rx: 3 }),
    svg("rect", { class: "share", y: 2, width: at(share), height: 14, rx: 3 }),
    svg("line", { x1: at(low), x2: at(high), y1: 9, y2: 9 }),
    [low, high].map((end) => svg("line", { x1: at(end), x2: at(end), y1: 5, y2: 13 })),
    svg("circle", { cx: at(elsewhere), cy: 9, r: 3 }),
  );
}

function pairRow([name, through, both, cases, patients, elsewhere, odds, oddsLow, oddsHigh], names) {
  const share = both / cases;
  const link = through === null ? "direct" : "indirect";
  const aside = (text) => html("span", { class: "aside" }, text);
  return html(
    "tr",
    { class: link },
    html("th", { scope: "row" }, names[name], " ", aside(through === null ? link : `${link}, through ${names[through]}`)),
    // A patient's repeated cases add no certainty.
    html("td", {}, shareBar(share, interval(share, (cases * patients) / both), elsewhere)),
    html("td", { class: "number" }, percent(share), " ", aside(`${thousands(both)} of ${thousands(cases)}`)),
    html("td", { class: "number" }, twoDigits(odds), " ", aside(`${twoDigits(oddsLow)}–${twoDigits(oddsHigh)}`)),
  );
}

function pairTable(heading, pairs, names) {
  const headings = [heading, "Share of cases", "Cases", "Odds ratio"];
  return html(
    "table",
    { class: "pairs" },
    html("thead", {}, html("tr", {}, headings.map((text, at) => html("th", at > 1 ? { class: "number" } : {}, text)))),
    html("tbody", {}, pairs.map((pair) => pairRow(pair, names))),
  );
}

// Round values from 0 to `largest` or just past it.
function ticks(largest, smallestStep) {
  const unit = 10 ** Math.floor(Math.log10(largest / 4));
  const step = Math.max([1, 2, 5, 10].find((factor) => factor * unit >= largest / 5) * unit, smallestStep);
  return Array.from({ length: Math.ceil(largest / step) + 1 }, (_, at) => Number((at * step).toPrecision(6)));
}

// Placed in percentages, so that the plot follows the window while its text keeps its size.
function cutoffPlot({ cutoff, total, passing, points }, names) {
  const xTicks = ticks(Math.max(points.at(-1)[1], cutoff, 0.001), 0);
  const yTicks = ticks(total, 1);
  const x = (epsilon) => `${(100 * epsilon) / xTicks.at(-1)}%`;
  const y = (rank) => `${100 - (100 * rank) / yTicks.at(-1)}%`;
  const isCutoffOnLeft = cutoff < xTicks.at(-1) / 2;
  const summary =
    `${thousands(passing)} of ${counted(total, "symptom")} past the cut-off of ${twoDigits(cutoff)}` +
    (points.length < total ? ` (${thousands(points.length)} points drawn).` : ".");
  const point = ([rank, epsilon, name]) =>
    svg(
      "circle",
      { class: rank > total - passing ? "passing" : "failing", cx: x(epsilon), cy: y(rank), r: 4 },
      svg("title", {}, `${names[name]}: ε = ${epsilon}`),
    );
  const plot = svg(
    "svg",
    { role: "img", "aria-label": `Rank against epsilon. ${summary}` },
    yTicks.map((rank) => svg("line", { x2: "100%", y1: y(rank), y2: y(rank) })),
    yTicks.map((rank) => svg("text", { x: -10, y: y(rank), dy: 4, "text-anchor": "end" }, thousands(rank))),
    xTicks.map((at) => svg("text", { x: x(at), y: "100%", dy: 18, "text-anchor": "middle" }, String(at))),
    svg("text", { x: -10, y: -16, "text-anchor": "end" }, "rank"),
    svg("text", { x: "50%", y: "100%", dy: 36, "text-anchor": "middle" }, "ε, distance from independence"),
    svg("line", { class: "cutoff", x1: x(cutoff), x2: x(cutoff), y2: "100%" }),
    svg("text", { x: x(cutoff), y: -8, "text-anchor": isCutoffOnLeft ? "start" : "end" }, "cut-off"),
    points.map(point),
  );
  const caption = `${summary} This is the volume test of Wang 2008, which the selection above need not follow.`;
  return html("figure", {}, html("div", { class: "plot" }, plot), html("figcaption", { class: "quiet" }, caption));
}
