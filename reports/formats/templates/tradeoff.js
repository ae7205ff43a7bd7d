// Naming the points of a trade-off figure, and picking methods out.
const REACH = 9; // Pixels. All marks this near the pointer are named, since one may hide another.
const POINTS_AT_MOST = 6;

for (const figure of all(".tradeoff")) {
  const buttons = all(".legend button", figure);

  function pick(pointedAt) {
    const pressed = buttons.filter((button) => button.ariaPressed === "true").map((button) => button.dataset.series);
    const picked = new Set([...pressed, ...pointedAt]);
    figure.classList.toggle("picking", picked.size > 0);
    for (const one of all("[data-series]", figure)) one.classList.toggle("picked", picked.has(one.dataset.series));
  }

  function nameMarks(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const offset = (mark, axis, size) => (parseFloat(mark.getAttribute(axis)) * size) / 100;
    const distance = (mark) =>
      Math.hypot(box.left + offset(mark, "x", box.width) - event.clientX, box.top + offset(mark, "y", box.height) - event.clientY);
    const near = all("use", event.currentTarget).filter((mark) => distance(mark) < REACH).sort((a, b) => distance(a) - distance(b));
    const stacks = [...Map.groupBy(near, (mark) => mark.dataset.at)];
    const lines = stacks.slice(0, POINTS_AT_MOST).map(([at, marks]) => {
      const [x, y] = at.split(" ");
      return `${marks.map((mark) => mark.getAttribute("aria-label")).join("; ")}: ${y} at ${x}`;
    });
    if (stacks.length > lines.length) lines.push(`and ${stacks.length - lines.length} more points`);
    showTip(lines.length ? [`${figure.dataset.y} at ${figure.dataset.x}`, ...lines].join("\n") : "", event);
    pick(near.slice(0, 1).map((mark) => mark.parentElement.dataset.series));
  }

  for (const button of buttons) {
    button.onpointerenter = () => pick([button.dataset.series]);
    button.onpointerleave = () => pick([]);
    button.onclick = () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      pick([]);
    };
  }
  for (const plot of all(".plot", figure)) {
    plot.onpointermove = plot.onclick = nameMarks;
    plot.onpointerleave = () => pick([]);
  }
}
