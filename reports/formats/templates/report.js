// A click on a heading sorts each section of its table. Cells without a number go last in either direction.
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.lastElementChild.cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[column].dataset.value;
      const number = (row) => parseFloat(text(row).replace("−", "-"));
      const order = (a, b) =>
        isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b) || text(a).localeCompare(text(b)));
      for (const body of table.tBodies) {
        body.append(...[...body.querySelectorAll("tr:not(.section)")].sort(order));
      }
    });
  });
}
