// Sorts a table by the column whose heading is clicked.

/**
 * A number's exact value, or a cell's text.
 * @param {HTMLTableSectionElement} group A row, with the rows below it in a tree.
 * @param {number} column
 * @returns {number | string}
 */
function sortKey(group, column) {
  const cell = group.rows[0].cells[column];
  return cell.dataset.value === undefined ? (cell.textContent ?? "") : Number(cell.dataset.value);
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
  const current = heading.getAttribute("aria-sort");
  const descending = current === null ? heading.classList.contains("number") : current === "ascending";
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const keyed = Array.from(table.tBodies, (group) => ({ group, key: sortKey(group, heading.cellIndex) }));
  keyed.sort((a, b) => {
    const order = typeof a.key === "string" && typeof b.key === "string" ? a.key.localeCompare(b.key) : Number(a.key) - Number(b.key);
    return descending ? -order : order;
  });
  for (const { group } of keyed) {
    table.append(group);
  }
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.querySelectorAll("th")) {
    heading.querySelector("button")?.addEventListener("click", () => sortBy(table, heading));
  }
}
