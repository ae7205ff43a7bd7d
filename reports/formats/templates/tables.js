// Sorting, copying and sideways scrolling of tables.

// How far a value is from the best. A column with no direction has its largest value first.
const BADNESS = { higher: (x) => -x, lower: (x) => x, zero: Math.abs, one: (x) => Math.abs(Math.log(x)) };
const valueOf = (text) => parseFloat(text.replace("−", "-").replace(/^[<[]|,(?=\d{3})/g, ""));

// Numbers within names count as numbers, so η=5 comes before η=15.
function compareNames(a, b) {
  const [first, second] = [a, b].map((text) => text.split(/((?<![\p{L}\d])[-−]?\d*\.?\d+(?:e[-+]?\d+)?|\d+)/u));
  for (let at = 0; at < Math.min(first.length, second.length); at++) {
    const order = at % 2 ? valueOf(first[at]) - valueOf(second[at]) : first[at].localeCompare(second[at]);
    if (order) return order;
  }
  return first.length - second.length;
}

// A click puts the best first, a second one the worst, and a third restores the order. Blanks stay last.
function makeSortable(figure, tools) {
  const table = figure.querySelector("table");
  const sections = [...table.tBodies].map((body) => ({ body, entries: all("tr:not(.section)", body) }));
  const headings = [...table.tHead.lastElementChild.cells];
  const isSortable = sections.some(({ entries }) => entries.length > 1);
  const restore = element("button", { textContent: "Original order", hidden: true, onclick: () => sort(-1, 0) });
  tools.append(restore);
  let sorted = { column: -1, sign: 0 };

  function sort(column, sign) {
    sorted = { column, sign };
    restore.hidden = !sign;
    const best = headings[column]?.dataset.best;
    const isName = headings[column]?.classList.contains("name");
    const rank = (row) => row.cells[column]?.dataset.rank;
    const isRanked = sections.some(({ entries }) => entries.some(rank));
    const rises = (isName || isRanked || (best ?? "higher") !== "higher") === sign > 0;
    headings.forEach((heading, at) => (heading.ariaSort = at === column && sign ? (rises ? "ascending" : "descending") : null));
    const text = (row) => row.cells[column].firstChild?.textContent ?? "";
    const key = (entry) => (isName ? NaN : isRanked ? Number(rank(entry) ?? Infinity) : BADNESS[best ?? "higher"](valueOf(text(entry))));
    const isBlank = (entry) => ["", "–"].includes(text(entry).trim());
    const order = (a, b) => isBlank(a) - isBlank(b) || sign * (isNaN(key(a)) || isNaN(key(b)) ? compareNames(text(a), text(b)) : key(a) - key(b) || 0);
    const unsorted = (a, b) => a.dataset.order - b.dataset.order || 0; // A ranking sets that when it changes.
    for (const { body, entries } of sections) body.append(...entries.toSorted((a, b) => (sign && order(a, b)) || unsorted(a, b)));
  }
  table.addEventListener("changed", () => sort(sorted.column, sorted.sign));

  headings.forEach((heading, column) => {
    // No button element: Chromium leaves those blank in the headings that it repeats on each printed page.
    const control = element("span", isSortable ? { className: "sort", role: "button" } : {});
    if (isSortable || heading.dataset.meaning) control.tabIndex = 0;
    control.textContent = heading.textContent.replace(/ (?=[↑↓→])/, "\u00a0");
    heading.replaceChildren(control);
    if (!isSortable) return;
    heading.onclick = () => sort(column, sorted.column !== column || !sorted.sign ? 1 : sorted.sign > 0 ? -1 : 0);
    control.onkeydown = (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      heading.click();
    };
  });
}

// The page holds each table's text in each format, compressed. It is what the files in tables/ have.
const packed = Uint8Array.from(atob(document.getElementById("Copies").textContent), (char) => char.charCodeAt(0));
const copies = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();

// Which lines of a table's text are its rows. The others are headings, notes and the titles of sections.
const IS_ROW = {
  LaTeX: (line, at, lines) => !/^\\(midrule|bottomrule|multicolumn)/.test(line) && lines.slice(0, at).findLast((one) => /^\\(top|mid|bottom)rule$/.test(one)) === "\\midrule",
  Markdown: (line, at, lines) => /^\| (?!\*[^*])/.test(line) && lines[at - 1].startsWith("|") && lines[at - 2].startsWith("|"),
  CSV: (line, at) => at > 0 && line !== "",
};

function reorder(text, format, order) {
  const lines = text.split("\n");
  const places = [...lines.keys()].filter((at) => IS_ROW[format](lines[at], at, lines));
  const moved = new Map(order.map((from, to) => [places[to], lines[places[from]]]));
  return lines.map((line, at) => moved.get(at) ?? line).join("\n");
}

function makeCopyable(figure, tools) {
  const rows = () => all("tbody tr:not(.section)", figure);
  const original = rows();
  const status = element("span", { role: "status" });
  const buttons = tools.appendChild(element("span", { className: "copy", textContent: "Copy as" }));
  for (const format of ["LaTeX", "Markdown", "CSV"]) {
    buttons.append(element("button", { textContent: format, onclick: () => copy(format) }));
  }
  tools.append(status);

  async function copy(format) {
    const text = reorder((await copies)[figure.id][format], format, rows().map((row) => original.indexOf(row)));
    tools.querySelector("textarea")?.remove();
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = "Copied.";
      setTimeout(() => (status.textContent = ""), 2000);
    } catch {
      status.textContent = "The browser keeps the clipboard to itself. Copy this:";
      tools.appendChild(element("textarea", { value: text, readOnly: true })).select();
    }
  }
}

function hideCovered(scroll) {
  const headings = [...scroll.querySelector("thead").lastElementChild.cells];
  const pinned = headings[scroll.closest(".ranking") ? 1 : 0];
  const edge = pinned.getBoundingClientRect().right;
  const cut = Math.max(0, headings.findIndex((heading) => heading.getBoundingClientRect().right > edge));
  const text = document.createRange();
  const isCovered = (cell) => (text.selectNodeContents(cell), text.getBoundingClientRect().left < edge);
  const covered = cut ? all(`tbody tr > :nth-child(${cut + 1})`, scroll).filter(isCovered) : [];
  for (const cell of all(".covered", scroll)) cell.classList.remove("covered");
  for (const cell of covered) cell.classList.add("covered");
}

for (const figure of all("figure.table")) {
  const tools = element("div", { className: "tools" });
  const scroll = figure.querySelector(".scroll");
  scroll.before(tools);
  makeCopyable(figure, tools);
  makeSortable(figure, tools);
  scroll.addEventListener("scroll", () => hideCovered(scroll));
}
const overflow = new ResizeObserver((entries) => {
  const found = entries.map(({ target }) => [target.parentElement, target.scrollWidth > target.clientWidth + 1]);
  for (const [figure, overflows] of found) figure.classList.toggle("overflows", overflows);
});
for (const scroll of all(".scroll")) {
  scroll.before(element("p", { className: "scroll-hint", textContent: "This is wider than the screen: scroll sideways ↔" }));
  overflow.observe(scroll);
}
