// Opens a page in Chromium, in light and dark, on a desk and on a phone, and prints what it finds as JSON.
//
//     NODE_PATH=target/tools/npm/node_modules node benches/browser.cjs PAGE [SCREENSHOT_DIR]
/* global document, getComputedStyle, requestAnimationFrame */
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

const VIEWS = [
  { name: 'light', colorScheme: 'light', width: 1000 },
  { name: 'dark', colorScheme: 'dark', width: 1000 },
  { name: 'phone', colorScheme: 'light', width: 360 },
];

/** Runs in the page. */
function measure() {
  /** @param {string} colour */
  const luminance = (colour) => {
    const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map((part) => {
      const value = Number(part) / 255;
      return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  /** @type {(element: Element | null) => string} */
  const background = (element) => {
    if (element === null) return 'rgb(255, 255, 255)';
    const own = getComputedStyle(element).backgroundColor;
    return own === 'rgba(0, 0, 0, 0)' ? background(element.parentElement) : own;
  };
  const all = [...document.body.querySelectorAll('*')];
  const unfolded = document.body.innerText;
  const withText = all.filter((element) => element.textContent !== '');
  const contrasts = withText.map((element) => {
    const both = [luminance(getComputedStyle(element).color), luminance(background(element))];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  });
  for (const fold of document.querySelectorAll('details')) fold.open = true;
  return {
    unfolded,
    text: document.body.textContent,
    tags: [...new Set(all.map((element) => element.localName))].sort(),
    contrast: contrasts.reduce((least, contrast) => Math.min(least, contrast)),
    isDark: luminance(background(document.body)) < 0.5,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  };
}

/**
 * @param {string} file
 * @param {string | undefined} screenshots
 */
async function look(file, screenshots) {
  // It is installed beside the other tools, where the type checker does not look.
  const { chromium } = require(String('playwright-core'));
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath });
  const views = [];
  for (const { name, colorScheme, width } of VIEWS) {
    const page = await browser.newPage({ colorScheme, viewport: { width, height: 800 }, offline: true });
    /** @type {string[]} */
    const requests = [];
    /** @type {string[]} */
    const complaints = [];
    page.on('request', (/** @type {{url(): string}} */ request) => requests.push(request.url()));
    page.on('console', (/** @type {{text(): string}} */ message) => complaints.push(message.text()));
    const start = performance.now();
    await page.goto(pathToFileURL(file).href);
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
    const millis = performance.now() - start;
    if (screenshots !== undefined) {
      // What is out of view is not drawn.
      const height = await page.evaluate(() => document.documentElement.scrollHeight);
      await page.setViewportSize({ width, height: Math.min(height, 4000) });
      await page.screenshot({ path: path.join(screenshots, `${path.parse(file).name}-${name}.png`) });
    }
    views.push({ name, millis, requests, complaints, ...(await page.evaluate(measure)) });
    await page.close();
  }
  await browser.close();
  console.log(JSON.stringify(views));
}

look(path.resolve(process.argv[2]), process.argv[3]);
