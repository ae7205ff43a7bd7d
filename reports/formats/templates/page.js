// The contents, the explanations of terms, and printing.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

const contents = document.querySelector("nav details");
const isWide = matchMedia("screen and (min-width: 64rem)");
isWide.onchange = () => (contents.open = isWide.matches);
isWide.onchange();
const links = new Map(all("nav a").map((link) => [link, document.getElementById(link.hash.slice(1))]));
contents.addEventListener("click", ({ target }) => {
  if (!links.has(target)) return;
  links.get(target).open = true;
  contents.open = isWide.matches;
});
addEventListener("scroll", () => {
  const current = [...links].findLast(([, part]) => part.getBoundingClientRect().top < 100)?.[0];
  for (const link of links.keys()) link.ariaCurrent = link === current ? "true" : null;
});
const linked = document.getElementById(location.hash.slice(1));
if (linked) linked.open = true;

const tip = document.getElementById("Tip");
function showTip(text, { clientX, clientY }) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(4, Math.min(clientX + 12, document.documentElement.clientWidth - width - 4))}px`;
  tip.style.top = `${clientY + height + 24 > innerHeight ? clientY - height - 12 : clientY + 18}px`;
}
const meanings = new Map(all("[data-term]").map((entry) => [entry.dataset.term.toLowerCase(), entry.lastChild.textContent]));
const methods = new Map(all("[data-describes]").map((entry) => [entry.dataset.describes, entry.lastChild.textContent]));
function meaningOf(target) {
  const named = target.closest("[data-meaning], [data-method]");
  return named && (named.dataset.meaning ?? methods.get(named.dataset.method));
}
for (const type of ["pointermove", "click"]) {
  addEventListener(type, (event) => {
    if (event.target.closest(".plot")) return; // A figure names its own points.
    const isSorting = event.target.closest("th")?.querySelector(".sort") && (type === "click" || event.pointerType === "touch");
    showTip(!isSorting && meaningOf(event.target), event); // The tip would cover the row that the sort put first.
  });
}
addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible")) return;
  requestAnimationFrame(() => { // After the page has scrolled there.
    const { left, bottom } = target.getBoundingClientRect();
    showTip(meaningOf(target), { clientX: left, clientY: bottom - 10 });
  });
});
addEventListener("keydown", () => (tip.hidden = true));
addEventListener("scroll", () => (tip.hidden = true), true);

// Each term explains itself where a caption or the findings first use it.
const longestFirst = [...meanings.keys()].sort((a, b) => b.length - a.length);
const escaped = longestFirst.map((term) => term.replace(/[^\p{L}\p{N}\s%±-]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`));
const anyTerm = new RegExp(`(?<![\\p{L}\\p{N}-])(${escaped.join("|")})s?(?![\\p{L}\\p{N}-])`, "giu");
for (const block of meanings.size ? all(".findings, .verdict, figcaption") : []) {
  const seen = new Set();
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const firstUses = [...text.data.matchAll(anyTerm)].filter(([, term]) => !seen.has(term.toLowerCase()) && seen.add(term.toLowerCase()));
    for (const match of firstUses.reverse()) {
      const word = text.splitText(match.index);
      word.splitText(match[0].length);
      const span = element("span", { className: "term", tabIndex: 0, textContent: match[0] });
      span.dataset.meaning = meanings.get(match[1].toLowerCase());
      word.replaceWith(span);
    }
  }
}

// Paper has room for each meaning once, and for all that is folded away.
const printed = new Set();
for (const note of all(".meaning")) {
  note.classList.toggle("repeated", printed.has(note.textContent));
  printed.add(note.textContent);
}
let folded = [];
addEventListener("beforeprint", () => (folded = all("main details:not([open])")).forEach((one) => (one.open = true)));
addEventListener("afterprint", () => folded.forEach((one) => (one.open = false)));
