// What a whole page does beyond report.js: its contents, its downloads and its printing.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The contents lie open beside a wide page. Above a narrow one they fold to the current section's title.
const contents = document.querySelector("nav details"), beside = matchMedia("(min-width: 75rem)");
(beside.onchange = () => { contents.open = beside.matches; })();
contents.querySelector("ul").addEventListener("click", () => { contents.open = beside.matches; });
const locate = () => {
  const current = all("h2").findLast((each) => each.getBoundingClientRect().top < innerHeight / 3);
  contents.querySelector("summary span").textContent = current?.textContent ?? "";
  for (const link of all("a", contents)) link.ariaCurrent = link.hash === `#${current?.id}` ? "true" : null;
};
addEventListener("scroll", locate);
locate();

for (const row of all(".download")) {
  const csv = () => slang.unpacked(row.dataset.csv), status = row.querySelector("[role=status]");
  row.querySelector(".save").addEventListener("click", async () => {
    // Without the byte order mark, Excel does not read the file as UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", await csv()], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${row.dataset.name}.csv` }).click();
  });
  row.querySelector(".copy").addEventListener("click", async () => {
    // A spreadsheet splits pasted text at tabs, and not at commas.
    const tabbed = csv().then((text) => text.replace(/"[^"]*"|,/g, (found) => (found === "," ? "\t" : found)));
    try {
      const blob = tabbed.then((text) => new Blob([text], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
      status.textContent = "Copied.";
    } catch {
      status.textContent = "The browser does not allow copying here.";
    }
  });
}

// Paper does not scroll, so a wide table is printed in pieces, each of which repeats the first column.
const SHEET = 860; // How many pixels of a table on the screen fit across a sheet, in its smaller type.
const pieces = (table) => {
  const [first, ...widths] = [...table.rows[0].cells].map((cell) => cell.offsetWidth);
  const groups = [];
  let room = 0;
  widths.forEach((width, index) => {
    const isBar = table.rows[0].cells[index + 1].tagName === "TD";
    if (width > room && !isBar) {
      groups.push([0]);
      room = SHEET - first;
    }
    groups.at(-1)?.push(index + 1);
    room -= width;
  });
  return groups.map((kept) => {
    const piece = table.cloneNode(true);
    for (const row of piece.rows) row.replaceChildren(...kept.map((index) => row.cells[index]));
    return piece;
  });
};
let opened = [];
addEventListener("beforeprint", () => {
  opened = all(".key:not([open]), .grid details:not([open])");
  for (const each of opened) each.open = true;
  for (const table of all(".grid > .pan table").filter((each) => each.offsetWidth > SHEET)) {
    const box = Object.assign(document.createElement("div"), { className: "pieces" });
    box.append(...pieces(table));
    if (box.firstChild) table.closest(".pan").after(box);
  }
});
addEventListener("afterprint", () => {
  for (const each of opened) each.open = false;
  for (const each of all(".pieces")) each.remove();
});
