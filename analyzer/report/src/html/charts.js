// Draws each chart with uPlot. Charts on the same axis share their cursor and their zoom.

/**
 * @typedef {"Bytes" | "BytesPerSecond" | "Millis" | "Seconds" | "Count" | "Share"} Unit
 * @typedef {{ name: string, mark: "Line" | "Limit" | "Dots" | "Bars", x: number[], y: (number | null)[] }} Series
 * @typedef {{ xTitle: string, xUnit: Unit, range: [number, number], categories: string[], yUnit: Unit, series: Series[] }} Chart
 */

const COLOURS = ["#3b7dd8", "#e08a1e", "#2f9e6e", "#9a62d0", "#17a2b8"];
/** @type {Record<string, string>} */
const OWN_COLOURS = { full: "#d64545", degenerated: "#c2479b", capacity: "#8a93a3", "live set": "#d64545" };
const QUIET = "#8a93a3";
const GRID = { stroke: "#8a93a333", width: 1 };
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const TIME_STEPS = [0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 604800, 2592000];

/** @type {uPlot[]} */
const plots = [];

/**
 * @param {number} value
 * @returns {string}
 */
function short(value) {
  return Number(value.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 3 });
}

/**
 * @param {Unit} unit
 * @param {number} value
 * @returns {string}
 */
function format(unit, value) {
  if (unit === "Bytes" || unit === "BytesPerSecond") {
    const power = Math.min(4, Math.floor(Math.log2(Math.max(value, 1)) / 10));
    return `${short(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}${unit === "Bytes" ? "" : "/s"}`;
  }
  if (unit === "Share") {
    return `${short(value * 100)}%`;
  }
  if (unit === "Millis") {
    return value < 1000 ? `${short(value)} ms` : `${short(value / 1000)} s`;
  }
  if (unit === "Seconds" && value >= 120) {
    const whole = Math.round(value);
    const parts = [[Math.floor(whole / 3600), "h"], [Math.floor(whole / 60) % 60, "m"], [whole % 60, "s"]];
    return parts.filter(([count]) => count !== 0).map((part) => part.join("")).join(" ");
  }
  return unit === "Seconds" ? `${short(value)}s` : value.toLocaleString("en");
}

/**
 * @param {Chart} chart
 * @param {Series} series
 * @param {number} index
 * @returns {uPlot.Series}
 */
function seriesOptions(chart, series, index) {
  const colour = OWN_COLOURS[series.name] ?? COLOURS[index % COLOURS.length];
  const paths = { Line: undefined, Limit: undefined, Dots: () => null, Bars: uPlot.paths.bars?.({ size: [0.8, 90] }) };
  return {
    label: series.name,
    stroke: colour,
    width: 1.5,
    fill: series.mark === "Bars" ? `${colour}99` : undefined,
    dash: series.mark === "Limit" ? [6, 4] : undefined,
    paths: paths[series.mark],
    points: { show: series.mark === "Dots" || (series.mark === "Line" && series.x.length === 1), size: 5, fill: colour },
    value: (_, value) => (value === null || value === undefined ? "–" : format(chart.yUnit, value)),
  };
}

/**
 * @param {HTMLElement} element
 * @param {Chart} chart
 * @returns {void}
 */
function draw(element, chart) {
  /** @type {(value: number) => string} */
  const xText = (value) => (chart.categories.length > 0 ? (chart.categories[value] ?? "") : format(chart.xUnit, value));
  /** @type {(plot: uPlot, min: number, max: number) => uPlot.Range.MinMax} */
  const xRange = (plot, min, max) => (min === plot.data[0][0] && max === plot.data[0].at(-1) ? chart.range : [min, max]);
  const xSteps = chart.categories.length > 0 ? [1] : chart.xUnit === "Seconds" ? TIME_STEPS : undefined;
  const axis = { stroke: QUIET, grid: GRID, ticks: GRID };
  const options = {
    width: element.clientWidth,
    height: 250,
    scales: { x: { time: false, range: xRange }, y: { range: /** @type {uPlot.Range.Function} */ (_, _min, max) => [0, max * 1.05 || 1] } },
    axes: [
      { ...axis, label: chart.xTitle, labelFont: "12px system-ui", space: 70, size: 32, ...(xSteps && { incrs: xSteps }), values: /** @type {uPlot.Axis.DynamicValues} */ (_, ticks) => ticks.map(xText) },
      { ...axis, size: 90, ...(chart.yUnit.startsWith("Bytes") && { incrs: BINARY_STEPS }), values: /** @type {uPlot.Axis.DynamicValues} */ (_, ticks) => ticks.map((tick) => format(chart.yUnit, tick)) },
    ],
    series: [
      { label: chart.xTitle, value: /** @type {uPlot.Series.Value} */ (_, value) => (value === null ? "–" : xText(value)) },
      ...chart.series.map((series, index) => seriesOptions(chart, series, index)),
    ],
    // The series have their points at different times, so each shows its nearest, if that is close to the cursor.
    cursor: { sync: { key: chart.xTitle }, hover: { prox: chart.categories.length > 0 ? null : 30, skip: [undefined, null] } },
  };
  const plot = new uPlot(options, uPlot.join(chart.series.map((series) => [series.x, series.y])), element);
  plots.push(plot);
}

for (const element of document.querySelectorAll("div[data-chart]")) {
  if (element instanceof HTMLElement) {
    draw(element, JSON.parse(element.dataset.chart ?? ""));
  }
}

window.addEventListener("resize", () => {
  for (const plot of plots) {
    plot.setSize({ width: plot.root.parentElement?.clientWidth ?? plot.width, height: plot.height });
  }
});
