// Draws each chart with uPlot, and lets it be read and zoomed by pointer, keyboard and touch. All share one range.

/**
 * @typedef {"Bytes" | "BytesPerSecond" | "Millis" | "Seconds" | "Count" | "Share"} Unit
 * @typedef {{ name: string, mark: "Line" | "Limit" | "Dots", x: number[], y: (number | null)[] }} Series
 * @typedef {{ xTitle: string, xUnit: Unit, range: [number, number], yUnit: Unit, series: Series[] }} Chart
 * @typedef {{ x: number, y: number, series: Series }} Point
 */

const COLOURS = ["#3b7dd8", "#e08a1e", "#2f9e6e", "#9a62d0", "#17a2b8", "#b89406", "#d04f9b", "#d64545"];
/** @type {Record<string, string>} */
const OWN_COLOURS = { full: "#d64545", degenerated: "#c2479b", capacity: "#8a93a3", "live set": "#d64545" };
const QUIET = "#8a93a3";
const GRID = { stroke: "#8a93a333", width: 1 };
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const WHOLE_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
const TIME_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200,
  86400, 172800, 604800, 1209600, 2592000,
];
/** The part of a range that is left free at each end, so that no point is cut. */
const MARGIN = 0.01;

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
  if (unit === "Count") {
    return Math.round(value).toLocaleString("en");
  }
  const millis = Math.round(value * 1000);
  const parts = [[Math.floor(millis / 3600000), "h"], [Math.floor(millis / 60000) % 60, "m"], [(millis % 60000) / 1000, "s"]];
  return parts.filter(([count]) => count !== 0).map((part) => part.join("")).join(" ") || "0s";
}

/**
 * @param {Series} series
 * @param {number} index
 * @returns {uPlot.Series}
 */
function seriesOptions(series, index) {
  const colour = OWN_COLOURS[series.name] ?? COLOURS[index % COLOURS.length];
  return {
    label: series.name,
    stroke: colour,
    width: 1.5,
    dash: series.mark === "Limit" ? [6, 4] : undefined,
    paths: series.mark === "Dots" ? () => null : undefined,
    points: { show: series.mark === "Dots" || (series.mark === "Line" && series.x.length < 12), size: 5, fill: colour },
  };
}

/**
 * Shows a range in all charts, as far as it is within the whole.
 * @param {Chart} chart
 * @param {number} from
 * @param {number} to
 * @returns {void}
 */
function zoom(chart, from, to) {
  const margin = (chart.range[1] - chart.range[0]) * MARGIN || 1;
  const start = chart.range[0] - margin;
  const end = chart.range[1] + margin;
  const width = Math.min(Math.max(to - from, chart.xUnit === "Count" ? 4 : 0.01), end - start);
  const min = Math.min(Math.max(from, start), end - width);
  for (const plot of plots) {
    plot.setScale("x", { min, max: min + width });
  }
}

/**
 * @param {uPlot} plot
 * @returns {[number, number]}
 */
function rangeOf(plot) {
  return [plot.scales.x.min ?? 0, plot.scales.x.max ?? 1];
}

/**
 * @param {HTMLElement} element
 * @param {Chart} chart
 * @returns {uPlot}
 */
function plotOf(element, chart) {
  const axis = { stroke: QUIET, grid: GRID, ticks: GRID };
  /** @type {(unit: Unit) => uPlot.Axis.DynamicValues} */
  const labels = (unit) => (_, ticks) => ticks.map((tick) => (tick < 0 ? "" : format(unit, tick)));
  /** @type {Partial<Record<Unit, number[]>>} */
  const steps = { Bytes: BINARY_STEPS, BytesPerSecond: BINARY_STEPS, Seconds: TIME_STEPS, Count: WHOLE_STEPS };
  /** @type {(unit: Unit) => uPlot.Axis} */
  const axisOf = (unit) => ({ ...axis, ...(steps[unit] && { incrs: steps[unit] }), values: labels(unit) });
  /** @type {uPlot.Options} */
  const options = {
    width: element.clientWidth,
    height: 230,
    scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, max * 1.05 || 1] } },
    axes: [
      { ...axisOf(chart.xUnit), label: chart.xTitle, labelFont: "12px system-ui", labelSize: 18, space: 95, size: 32 },
      { ...axisOf(chart.yUnit), size: 80 },
    ],
    series: [{}, ...chart.series.map(seriesOptions)],
    legend: { live: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false }, bind: { dblclick: () => null } },
    hooks: {
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 0) {
            zoom(chart, plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
            plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          }
        },
      ],
    },
  };
  return new uPlot(options, uPlot.join(chart.series.map((series) => [series.x, series.y])), element);
}

/**
 * @param {HTMLElement} element
 * @param {Chart} chart
 * @returns {void}
 */
function draw(element, chart) {
  const plot = plotOf(element, chart);
  plots.push(plot);
  /** @type {Point[]} */
  const points = chart.series.flatMap((series) => series.y.flatMap((y, index) => (y === null ? [] : [{ x: series.x[index], y, series }])));
  points.sort((one, other) => one.x - other.x);
  const ring = Object.assign(document.createElement("div"), { className: "ring", hidden: true });
  const reading = Object.assign(document.createElement("p"), { className: "reading", role: "status" });
  const buttons = Object.assign(document.createElement("p"), { className: "buttons" });
  plot.over.append(ring);
  element.after(reading, buttons);
  /** @type {Point | undefined} */
  let current;

  const inSight = () => {
    const [from, to] = rangeOf(plot);
    return points.filter(({ x, series }) => x >= from && x <= to && plot.series[chart.series.indexOf(series) + 1].show);
  };
  /**
   * A dot is an event by itself. The lines that have a point at one place are of one event.
   * @type {(point: Point | undefined) => void}
   */
  const read = (point) => {
    current = point;
    const [from, to] = rangeOf(plot);
    ring.hidden = point === undefined || point.x < from || point.x > to;
    if (point !== undefined) {
      ring.style.translate = `${plot.valToPos(point.x, "x")}px ${plot.valToPos(point.y, "y")}px`;
      const together = point.series.mark === "Dots" ? [point] : points.filter(({ x, series }) => x === point.x && series.mark !== "Dots");
      const values = together.map(({ y, series }) => `${series.name} ${format(chart.yUnit, y)}`);
      reading.textContent = `${chart.xTitle} ${format(chart.xUnit, point.x)}: ${values.join(", ")}`;
    }
  };
  /** @type {(event: PointerEvent) => void} */
  const readNearest = (event) => {
    const { left, top } = plot.over.getBoundingClientRect();
    /** @type {(point: Point) => number} */
    const distance = ({ x, y }) => Math.hypot(left + plot.valToPos(x, "x") - event.clientX, top + plot.valToPos(y, "y") - event.clientY);
    const [first, ...others] = inSight();
    read(others.reduce((best, point) => (distance(point) < distance(best) ? point : best), first));
  };
  /** @type {(steps: number) => void} */
  const step = (steps) => {
    const all = inSight();
    const index = current === undefined ? -1 : all.indexOf(current);
    read(all[index < 0 ? 0 : Math.min(Math.max(index + steps, 0), all.length - 1)]);
  };
  /** @type {(factor: number, shift: number) => void} */
  const move = (factor, shift) => {
    const [from, to] = rangeOf(plot);
    const centre = current !== undefined && !ring.hidden ? current.x : (from + to) / 2;
    const start = centre - (centre - from) * factor + (to - from) * shift;
    zoom(chart, start, start + (to - from) * factor);
  };
  const showAll = () => zoom(chart, -Infinity, Infinity);

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    PageUp: () => step(-25),
    PageDown: () => step(25),
    ArrowUp: () => read(inSight().filter(({ series }) => series.mark !== "Limit").sort((one, other) => other.y - one.y)[0]),
    "+": () => move(0.5, 0),
    "=": () => move(0.5, 0),
    "-": () => move(2, 0),
    Home: showAll,
  };
  /** @type {Record<string, () => void>} */
  const actions = { "Zoom in": keys["+"], "Zoom out": keys["-"], Earlier: () => move(1, -0.5), Later: () => move(1, 0.5), All: showAll };
  for (const [name, act] of Object.entries(actions)) {
    const button = Object.assign(document.createElement("button"), { textContent: name, tabIndex: -1 });
    button.addEventListener("click", act);
    buttons.append(button);
  }
  Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: `Chart: ${element.dataset.title}` });
  element.addEventListener("keydown", (event) => {
    if (event.key in keys && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      keys[event.key]();
    }
  });
  plot.over.addEventListener("pointermove", readNearest);
  plot.over.addEventListener("pointerdown", readNearest);
  plot.over.addEventListener("dblclick", showAll);
  plot.hooks.draw = [() => read(current)];
  showAll();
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

export {};
