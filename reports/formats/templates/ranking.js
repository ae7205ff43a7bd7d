// The ranking on the datasets that a reader picks. It repeats the arithmetic of bench/analysis/ranking.py, and takes
// the critical values and the wording from there. A test holds the two to the same answers.
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const fixed = (value, digits) => (isNaN(value) ? "–" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−"));
const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

function estimate(values, factors) {
  const value = mean(values);
  const error = Math.sqrt(mean(values.map((one) => (one - value) ** 2)) / (values.length - 1));
  const margin = error * (factors[values.length] ?? NaN);
  return { value, low: value - margin, high: value + margin };
}
const leadOf = (first, second, factors) => estimate(first.scores.map((score, at) => score - second.scores[at]), factors);

// Return the rows by falling score, each with the text of its cells.
function rank(ranking, subset, isPicked) {
  const picked = (values) => values.filter((value, at) => isPicked[at] && value !== null);
  const rows = ranking.rows
    .filter((row) => !(subset.isGroupBlind && row.usesGroup))
    .map((row) => ({ ...row, scores: picked(row.score), total: Number(mean(picked(row.score)).toFixed(12)) }))
    .sort((a, b) => b.total - a.total);
  let isBelowRuledOut = false;
  for (const row of rows) {
    const { value, low, high } = estimate(row.scores, ranking.intervalFactors);
    row.place = 1 + rows.findIndex((other) => other.total === row.total);
    row.couldBeBest = !rows.some((rival) => leadOf(rival, row, subset.factors).low > 0);
    isBelowRuledOut ||= !row.couldBeBest;
    const times = row.choices.map(([, counts]) => mean(picked(counts)));
    const most = Math.max(...times);
    const share = most / mean(times) / times.length;
    const seconds = mean(picked(row.seconds));
    row.cells = {
      place: [row.place],
      classifier: [row.choices[times.indexOf(most)][0] + (share < 0.995 ? ` (${Math.round(100 * share)}%)` : "")],
      score: [fixed(value, 2), isNaN(low) ? "" : `[${fixed(Math.max(low, 0), 2)}, ${fixed(Math.min(high, Math.max(1, ...row.scores)), 2)}]`],
      best: [isNaN(low) ? "–" : !row.couldBeBest ? "no" : isBelowRuledOut ? "yes*" : "yes"],
      gap: [fixed(mean(picked(row.gap)), 3)],
      seconds: [fixed(seconds, 2)],
    };
  }
  return rows;
}

function verdict({ sentences, counts }, ranking, rows) {
  const [first, second = first] = rows;
  const count = first.scores.length;
  const { value, low, high } = leadOf(first, second, ranking.intervalFactors);
  const kinds = { alone: rows.length < 2, tie: second.place === 1, "too few": isNaN(low), real: !second.couldBeBest, "one of many": low > 0, unsure: true };
  return fill(sentences[Object.keys(kinds).find((kind) => kinds[kind])], {
    first: first.name,
    second: second.name,
    score: fixed(mean(first.scores), 2),
    next: fixed(mean(second.scores), 2),
    datasets: fill(counts[Number(count > 1)], { count }),
    lead: `${fixed(value, 3)} (95% interval ${fixed(low, 3)} to ${fixed(high, 3)})`,
    methods: rows.length,
    could: rows.filter((row) => row.couldBeBest).length,
  });
}

function makePickable(form) {
  const given = JSON.parse(document.getElementById("Rankings").textContent);
  const boxes = all("[name=dataset]", form);
  const { criterion, access, domain, size } = form.elements;
  const views = all(".ranking");
  const originals = views.map((view) => [...view.querySelector(".findings").children]);
  views.forEach((view, at) => all("tbody tr", view).forEach((line, row) => (given.rankings[at].rows[row].line = line)));

  function show(ranking, at) {
    const view = views[at];
    const isPicked = ranking.datasets.map((id) => boxes.some((box) => box.checked && box.value === id));
    const subsets = access.selectedIndex ? ranking.subsets.slice(-1) : ranking.subsets;
    const hasRows = ranking.rows.some((row) => !(access.selectedIndex && row.usesGroup));
    const ranked = hasRows && isPicked.includes(true) ? subsets.map((subset) => rank(ranking, subset, isPicked)) : [];
    const isWhole = isPicked.every(Boolean) && !access.selectedIndex;
    const texts = ranked.map((rows, which) => subsets[which].start + verdict(given, ranking, rows));
    if (!texts.length) texts.push(`Nothing that is picked counts for ${ranking.title}.`);
    view.querySelector(".findings").replaceChildren(...(isWhole ? originals[at] : texts.map((textContent) => element("p", { textContent }))));
    view.classList.toggle("other", at !== criterion.selectedIndex);
    view.classList.toggle("narrowed", !isWhole);

    for (const { line } of ranking.rows) line.hidden = true;
    for (const [order, { line, cells }] of (ranked[0] ?? []).entries()) {
      line.hidden = false;
      line.dataset.order = order;
      for (const cell of all("[data-shows]", line)) {
        const [text, small] = cells[cell.dataset.shows];
        cell.replaceChildren(String(text), ...(small ? [" ", element("small", { textContent: small })] : []));
        if (cell.dataset.rank) cell.dataset.rank = Number(text === "no");
        if (cell.dataset.shows === "score") cell.style.setProperty("--score", text);
      }
    }
    view.querySelector("table").dispatchEvent(new Event("changed"));
  }

  function update() {
    given.rankings.forEach(show);
    const unpicked = boxes.filter((box) => !box.checked).map((box) => box.value);
    for (const panel of all(".panel")) panel.style.display = unpicked.includes(panel.dataset.of) ? "none" : "";
  }

  form.onchange = ({ target }) => {
    const fits = (box) => [domain, size].every((menu) => !menu.selectedIndex || menu.value === given.datasets[box.value][menu.name]);
    if (target === domain || target === size) for (const box of boxes) box.checked = fits(box);
    else if (boxes.includes(target)) domain.selectedIndex = size.selectedIndex = 0;
    update();
  };
  form.onreset = () => setTimeout(update); // The form is reset after its event.
  update();
}
all("#Picker").forEach(makePickable);
