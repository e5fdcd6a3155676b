// Lets the reader sort, filter and open each table, and brings in the rows that came compressed.

/**
 * @typedef {{ row: HTMLTableRowElement, text: string, children: Branch[] }} Branch
 * @typedef {{ column: number, isDescending: boolean }} Order
 */

/** So many rows are shown at first, and so many more with each press of the button. */
const ROWS_AT_ONCE = 100;
/** A table with fewer rows needs no filter. */
const FEW_ROWS = 15;

/**
 * @param {HTMLTableElement} table
 * @returns {Promise<HTMLTableRowElement[]>}
 */
async function unpackedRows(table) {
  if (table.dataset.more === undefined) {
    return [];
  }
  const bytes = Uint8Array.from(atob(table.dataset.more), (letter) => letter.charCodeAt(0));
  const markup = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  const template = document.createElement("template");
  template.innerHTML = await markup.text();
  return Array.from(template.content.querySelectorAll("tr"));
}

/**
 * @param {HTMLTableRowElement[]} rows Each before those below it.
 * @returns {Branch[]}
 */
function treeOf(rows) {
  /** @type {Branch[][]} */
  const levels = [[]];
  for (const row of rows) {
    const depth = Number(row.style.getPropertyValue("--depth"));
    const words = Array.from(row.querySelectorAll("td:not(.number)"), (cell) => cell.textContent);
    /** @type {Branch} */
    const branch = { row, text: words.join(" ").toLowerCase(), children: [] };
    levels[depth].push(branch);
    levels[depth + 1] = branch.children;
    row.hidden = false;
  }
  return levels[0];
}

/**
 * Rows without a value come last.
 * @param {Branch[]} branches
 * @param {Order} order
 * @returns {void}
 */
function sort(branches, order) {
  const sign = order.isDescending ? -1 : 1;
  const keyed = branches.map((branch) => {
    const cell = branch.row.cells[order.column];
    return { branch, number: Number(cell.dataset.value ?? 0), text: cell.textContent ?? "" };
  });
  const collator = new Intl.Collator("en", { numeric: true });
  keyed.sort(
    (one, other) =>
      Number(one.text === "") - Number(other.text === "") || sign * (one.number - other.number || collator.compare(one.text, other.text)),
  );
  keyed.forEach(({ branch }, index) => {
    branches[index] = branch;
    if (branch.row.dataset.keepsOrder === undefined) {
      sort(branch.children, order);
    }
  });
}

/**
 * The rows in sight. A row that fails the filter is among them if one below it passes.
 * @param {Branch[]} branches
 * @param {string[]} words
 * @returns {HTMLTableRowElement[]}
 */
function rowsInSight(branches, words) {
  return branches.flatMap(({ row, text, children }) => {
    const passes = words.every((word) => (word.length > 1 && word.startsWith("-") ? !text.includes(word.slice(1)) : text.includes(word)));
    const isOpen = row.dataset.open === "true";
    const below = passes ? rowsInSight(isOpen ? children : [], []) : rowsInSight(children, words);
    row.querySelector("button")?.setAttribute("aria-expanded", String(below.length > 0));
    return passes || below.length > 0 ? [row, ...below] : [];
  });
}

/**
 * Turns a cell's text into a button.
 * @param {HTMLTableCellElement} cell
 * @param {() => void} press
 * @returns {HTMLButtonElement}
 */
function buttonIn(cell, press) {
  const button = document.createElement("button");
  button.append(...cell.childNodes);
  button.addEventListener("click", press);
  cell.append(button);
  return button;
}

/**
 * @param {HTMLTableElement} table
 * @returns {Promise<void>}
 */
async function enliven(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows, ...(await unpackedRows(table))];
  const tree = treeOf(rows);
  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter: a word, or -word" });
  const count = Object.assign(document.createElement("span"), { role: "status" });
  const more = Object.assign(document.createElement("button"), { textContent: "Show more" });
  let limit = ROWS_AT_ONCE;

  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const inSight = rowsInSight(tree, words);
    body.replaceChildren(...inSight.slice(0, limit));
    more.hidden = inSight.length <= limit;
    const all = `${inSight.length.toLocaleString("en")} ${inSight.length === 1 ? "row" : "rows"}`;
    count.textContent = more.hidden ? all : `${limit.toLocaleString("en")} of ${all}`;
    if (inSight.length === 0 && /[<>]/.test(filter.value)) {
      count.textContent += ". A page filters by words only: sort a column to compare figures.";
    }
  };

  for (const heading of table.querySelectorAll("th")) {
    buttonIn(heading, () => {
      const current = heading.getAttribute("aria-sort");
      const isDescending = current === null ? heading.classList.contains("number") : current === "ascending";
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      sort(tree, { column: heading.cellIndex, isDescending });
      show();
    });
  }
  for (const row of rows) {
    const name = row.querySelector("td.name");
    if (row.dataset.open !== undefined && name instanceof HTMLTableCellElement) {
      table.classList.add("tree");
      const button = buttonIn(name, () => {
        row.dataset.open = String(row.dataset.open !== "true");
        limit += row.dataset.open === "true" ? ROWS_AT_ONCE : 0;
        show();
        button.focus();
      });
    }
  }
  filter.setAttribute("aria-label", `Filter: ${table.dataset.title}`);
  filter.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit += 5 * ROWS_AT_ONCE;
    show();
  });
  if (rows.length > FEW_ROWS) {
    const footer = Object.assign(document.createElement("p"), { className: "note count" });
    footer.append(count, more);
    table.parentElement?.before(filter);
    table.parentElement?.after(footer);
  }
  show();
}

for (const table of document.querySelectorAll("table")) {
  if (table.dataset.title !== undefined) {
    enliven(table);
  }
}

export {};
