// What tables and pictures do, on a page and in a notebook. A notebook runs this once for each output.
if (!window.slang) {
  window.slang = {
    unpacked(text) {
      const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
      return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    },
    // Says that a box scrolls sideways, and fades its edge while there is more to the right.
    cue(box) {
      box.parentElement.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1);
      box.parentElement.classList.toggle("more", box.scrollWidth > box.clientWidth + box.scrollLeft + 1);
    },
  };

  // Sorts a table by the heading that was pressed. Missing values stay last.
  document.addEventListener("click", (event) => {
    const heading = event.target.closest(".slang th button")?.parentElement;
    if (!heading) return;
    const table = heading.closest("table");
    const body = table.tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const key = (row) => {
      const rank = row.cells[heading.cellIndex].dataset.rank;
      return rank === undefined ? Number.MAX_SAFE_INTEGER : sign * rank;
    };
    const shown = body.querySelectorAll("tr:not(.folded)").length;
    [...body.rows].sort((a, b) => key(a) - key(b)).forEach((row, index) => {
      row.classList.toggle("folded", index >= shown);
      body.append(row);
    });
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  });

  // Gives the values of the mark that is nearest to the pointer.
  const REACH = 40;
  const [spot, tip] = ["spot", "tip"].map((className) => Object.assign(document.createElement("div"), { className }));
  const point = async (event) => {
    const figure = event.target.closest?.(".slang [data-tips]");
    const tips = figure ? await (figure.tips ??= slang.unpacked(figure.dataset.tips).then(JSON.parse)) : [];
    const picture = figure?.querySelector("svg").getBoundingClientRect();
    let nearest, least = REACH;
    for (const [left, top, text] of tips) {
      const x = picture.left + left * picture.width, y = picture.top + top * picture.height;
      const distance = Math.hypot(x - event.clientX, y - event.clientY);
      if (distance < least - 0.01) [nearest, least] = [{ x, y, texts: new Set() }, distance];
      if (nearest?.x === x && nearest.y === y && nearest.texts.size < 4) nearest.texts.add(text);
    }
    if (!nearest) return [spot, tip].forEach((each) => each.remove());
    const frame = figure.getBoundingClientRect(), x = nearest.x - frame.left, y = nearest.y - frame.top;
    tip.textContent = [...nearest.texts].join("\n\n");
    figure.append(spot, tip);
    const left = Math.max(Math.min(x - tip.offsetWidth / 2, frame.width - tip.offsetWidth), 0);
    const top = y > tip.offsetHeight + 12 ? y - tip.offsetHeight - 12 : y + 12;
    Object.assign(spot.style, { left: `${x}px`, top: `${y}px` });
    Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
  };
  document.addEventListener("pointermove", point);
  document.addEventListener("pointerdown", point);
}

for (const box of document.querySelectorAll(".slang .scroll:not([data-watched])")) {
  box.dataset.watched = "";
  // A tree opens at its root, whose text is drawn first.
  const root = box.closest(".tree")?.querySelector("text")?.getBoundingClientRect();
  if (root) box.scrollLeft = root.x + root.width / 2 - box.getBoundingClientRect().x - box.clientWidth / 2;
  box.addEventListener("scroll", () => slang.cue(box));
  new ResizeObserver(() => slang.cue(box)).observe(box);
}
