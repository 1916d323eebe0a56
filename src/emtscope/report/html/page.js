// A click on a heading sorts its table, longer tables get a search box, and a click enlarges an answer's figure.
const SEARCH_FROM = 13;
const words = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  const isNumber = heading.classList.contains("number");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, value: isNumber ? Number(text.replaceAll(",", "")) : NaN, missing: text === "NA" };
  });
  keyed.sort((a, b) => a.missing - b.missing || direction * (a.value - b.value || words.compare(a.text, b.text)));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
}

function searchBox(rows) {
  const box = document.createElement("input");
  Object.assign(box, { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const row of rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
  });
  return box;
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.tabIndex = 0;
    heading.addEventListener("click", () => sortBy(heading));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
  }
  if (table.tBodies[0].rows.length >= SEARCH_FROM) table.parentElement.before(searchBox(table.tBodies[0].rows));
}

for (const picture of document.querySelectorAll("article svg")) {
  picture.addEventListener("click", () => {
    picture.closest("article").classList.toggle("enlarged");
    picture.scrollIntoView({ block: "nearest" });
  });
}
