// Usage: node page.cjs CHROMIUM FOLDER
// Checks the pages that page_test.go wrote in FOLDER, and leaves screenshots beside them.
const assert = require('node:assert/strict');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

const [executablePath, folder] = process.argv.slice(2);
const desk = { width: 1000, height: 800 };
const phone = { width: 360, height: 740 };

// The lowest contrast between any visible text and what lies behind it, as WCAG measures it.
function lowestContrast() {
  const pixel = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
  const luminance = (colour) => {
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : colour;
  };
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim());
  return Math.min(...[...document.body.querySelectorAll('*')].filter(hasText).map((e) => {
    const ratio = luminance(getComputedStyle(e).color) / luminance(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}

// What reaches past the window's edge, whether or not a box clips it.
function overflowing() {
  return [...document.body.querySelectorAll('*')]
    .filter((e) => e.getBoundingClientRect().right > innerWidth)
    .map((e) => e.outerHTML.slice(0, 100));
}

const unfold = (page) => page.locator('details').evaluateAll((all) => all.forEach((d) => { d.open = true; }));

async function visit(browser, name, options, check) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(path.join(folder, `${name}.html`)).href;
  const faults = [];
  page.on('request', (r) => r.url() === url || faults.push(`loads ${r.url()}`));
  page.on('console', (m) => faults.push(m.text()));
  page.on('pageerror', (e) => faults.push(e.message));
  await page.goto(url);
  await check(page, (view, more) => page.screenshot({ path: path.join(folder, `${name}-${view}.png`), ...more }));
  assert.deepEqual(faults, []);
  await page.close();
}

async function main(browser) {
  for (const [size, viewport] of Object.entries({ desk, phone })) {
    for (const colorScheme of ['light', 'dark']) {
      await visit(browser, 'day', { viewport, colorScheme }, async (page, shoot) => {
        const verdict = page.locator('#verdict');
        assert.match(await verdict.innerText(), /^Needs you: the tests are stale/);
        assert.ok((await verdict.boundingBox()).y < 150, 'the verdict comes first');
        const red = await page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
        assert.equal(red < 128, colorScheme === 'dark');

        const added = page.locator('#step-2 pre ins');
        assert.equal(await added.isVisible(), false);
        await page.locator('#step-2 summary').click();
        assert.match(await added.innerText(), /return c\.Coupon\.Apply\(total\)/);
        await shoot(`${size}-${colorScheme}`, { fullPage: true });

        await page.locator('kbd').click();
        assert.equal(await page.evaluate(() => getSelection().toString().trim()), 'crate allow host rates.example.com');

        await unfold(page);
        assert.deepEqual(await page.evaluate(overflowing), []);
        const contrast = await page.evaluate(lowestContrast);
        assert.ok(contrast >= 4.5, `${colorScheme} has a contrast of ${contrast}`);
      });
    }
  }
  await visit(browser, 'day', { viewport: { width: 900, height: 600 } }, async (page, shoot) => {
    const figure = await page.locator('figure').boundingBox();
    await shoot('readme', { fullPage: true, clip: { x: 0, y: 0, width: 900, height: figure.y + figure.height + 20 } });
  });
  await visit(browser, 'tricky', { viewport: phone }, async (page, shoot) => {
    await unfold(page);
    await shoot('phone', { fullPage: true });
    assert.equal(await page.locator('script, img, a, iframe, [onerror], body style').count(), 0);
    assert.match(await page.locator('#timeline').innerText(), /<script>PLANTED\(\)<\/script>/);
    assert.deepEqual(await page.evaluate(overflowing), []);
  });
  await visit(browser, 'long', { viewport: desk, javaScriptEnabled: false }, async (page, shoot) => {
    await shoot('desk', { fullPage: true });
    await page.locator('.part > summary').last().click();
    await page.locator('#step-1000 summary').focus();
    await page.keyboard.press('Enter');
    assert.match(await page.locator('#step-1000 pre ins').innerText(), /func Step999\(/);
  });
}

chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  .then((browser) => main(browser).finally(() => browser.close()));
