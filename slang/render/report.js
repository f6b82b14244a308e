// Sorts a table by the heading that was pressed. Missing values stay last.
if (!window.slangSorts) {
  window.slangSorts = true;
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
}
