// The HTML pages in Chromium, at two widths, by pointer, keyboard and touch. `.ci/page` runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const HEAPGLASS = process.env.HEAPGLASS ?? "heapglass";
const SAMPLES = fileURLToPath(new URL("../../../samples/", import.meta.url));
const DUMP = join(SAMPLES, "order-cache.hprof.gz");
const LOG = join(SAMPLES, "gc/g1-leak.log.gz");
const QUIET_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

const folder = mkdtempSync(join(tmpdir(), "heapglass-page-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET_FLAGS });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * @param {string[]} args
 * @returns {string}
 */
function heapglass(args) {
  return execFileSync(HEAPGLASS, args, { encoding: "utf8", env: { ...process.env, HEAPGLASS_CACHE_DIR: folder } });
}

/**
 * Opens the page of a command. An error in its scripts fails the test.
 * @param {string[]} args
 * @param {number} width
 * @returns {Promise<Page>}
 */
async function open(args, width) {
  const file = join(mkdtempSync(join(folder, "page-")), "page.html");
  heapglass([...args, "-o", file]);
  const page = await browser.newPage({ viewport: { width, height: 800 }, hasTouch: width < 600 });
  page.on("pageerror", (error) => assert.fail(error));
  await page.goto(pathToFileURL(file).href);
  await page.waitForFunction(() => document.querySelector("table[data-title] th:not(:has(button))") === null);
  return page;
}

/**
 * @param {Page} page
 * @param {string} section
 * @returns {Promise<string[]>}
 */
function names(page, section) {
  return page.locator(`#${section} td.name`).allTextContents();
}

for (const width of [1024, 400]) {
  test(`at ${width} pixels, all classes are sorted and filtered by keyboard`, async () => {
    /** @type {{ class: string, retained_bytes: number }[]} */
    const classes = JSON.parse(heapglass(["histogram", DUMP, "--all", "--format", "json"])).classes;
    const page = await open(["histogram", DUMP], width);
    await page.getByRole("button", { name: "Retained" }).press("Enter");
    const biggest = classes.toSorted((one, other) => other.retained_bytes - one.retained_bytes);
    assert.deepEqual((await names(page, "classes")).slice(0, 5), biggest.slice(0, 5).map((row) => row.class));

    const last = classes[classes.length - 1].class;
    await page.getByRole("searchbox").pressSequentially(last.toUpperCase());
    assert.ok((await names(page, "classes")).includes(last));
    await page.getByRole("searchbox").fill("");
    await page.getByRole("button", { name: "Show more" }).press("Enter");
    assert.equal((await names(page, "classes")).length, classes.length);
  });

  test(`at ${width} pixels, each bar of retained memory has its name and opens by keyboard`, async () => {
    const page = await open(["analyze", DUMP], width);
    const orders = page.locator("#shares").getByRole("button", { name: /× OrderCache\$Order/ });
    const opened = await names(page, "shares");
    await orders.press("Enter");
    assert.equal(await orders.getAttribute("aria-expanded"), "false");
    assert.ok((await names(page, "shares")).length < opened.length);
    await page.keyboard.press("Space");
    assert.deepEqual(await names(page, "shares"), opened);
  });

  test(`at ${width} pixels, names are on the screen and have room`, async () => {
    for (const args of [["analyze", DUMP], ["tree", DUMP], ["threads", DUMP], ["gc", LOG, "--baseline", LOG]]) {
      const page = await open(args, width);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      const boxes = await page.locator("td.name").evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().toJSON()));
      assert.ok(boxes.length > 0 && boxes.every((box) => box.right <= width && box.width >= 200), args[0]);
    }
  });

  test(`at ${width} pixels, the longest pause is found by keyboard, pointer and touch`, async () => {
    const longest = JSON.parse(heapglass(["gc", LOG, "--format", "json"])).longest_pauses[0];
    const page = await open(["gc", LOG], width);
    const figure = page.locator("figure", { hasText: "Pauses and stalls" });
    const reading = figure.getByRole("status");
    await figure.getByRole("application").press("ArrowUp");
    const expected = await reading.innerText();
    const [, seconds, millis] = /^Time ([\d.]+)s: [\w ]+ ([\d.]+) ms$/.exec(expected) ?? [];
    assert.ok(Math.abs(Number(seconds) - longest.end_seconds) < 0.002 && Math.abs(Number(millis) - longest.duration_ms) < 0.06, expected);

    const ring = await figure.locator(".ring").boundingBox();
    assert.ok(ring);
    await page.keyboard.press("ArrowLeft");
    assert.notEqual(await reading.innerText(), expected);
    const [x, y] = [ring.x + ring.width / 2, ring.y + ring.height / 2];
    await (width < 600 ? page.touchscreen.tap(x, y) : page.mouse.move(x, y));
    assert.equal(await reading.innerText(), expected);
  });

  test(`at ${width} pixels, zooming narrows what the keys reach, in all charts`, async () => {
    const page = await open(["gc", LOG], width);
    const [heap, pauses] = await page.locator("figure").all();
    const firstInSight = async () => {
      await pauses.getByRole("application").focus();
      for (let press = 0; press < 100; press++) {
        await page.keyboard.press("PageUp");
      }
      return pauses.getByRole("status").innerText();
    };
    const first = await firstInSight();
    await heap.getByRole("button", { name: "Zoom in" }).click();
    assert.notEqual(await firstInSight(), first);
    await page.keyboard.press("Home");
    assert.equal(await firstInSight(), first);
  });
}

test("each page of one dump has a title of its own", async () => {
  const titles = [];
  for (const command of ["analyze", "histogram", "tree", "threads", "paths"]) {
    titles.push(await (await open([command, DUMP], 1024)).title());
  }
  assert.equal(new Set(titles).size, titles.length);
});

test("sorting leaves each stack in its order", async () => {
  const page = await open(["threads", DUMP], 1024);
  const mainStack = async () => {
    const all = await names(page, "threads");
    return all.slice(all.findIndex((name) => name.startsWith("thread main"))).slice(0, 6);
  };
  const before = await mainStack();
  await page.getByRole("button", { name: "Thread, frame or local" }).click();
  assert.deepEqual((await mainStack()).filter((name) => name.startsWith("at ")), before.filter((name) => name.startsWith("at ")));
});

test("an object's page has its entries, which sort by their numbers", async () => {
  const page = await open(["inspect", DUMP, "OrderCache.orders"], 1024);
  await page.locator("#entries").getByRole("button", { name: "Key" }).click();
  const keys = (await page.locator("#entries td:first-child").allTextContents()).map((key) => Number(key.replace(/\D/g, "")));
  assert.deepEqual(keys.slice(0, 12), Array.from({ length: 12 }, (_, index) => keys[0] + index));
  assert.match(await page.locator("#entries").getByRole("status").innerText(), /^100 of 11,449 rows/);
});
