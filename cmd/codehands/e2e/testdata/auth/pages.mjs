// Drives the consent and approval pages in a phone-sized Chromium, as the owner.
// It prints the two callback addresses that it was sent to. Set SCREENSHOTS to a
// folder to look at the pages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

const { chromium } = createRequire(process.cwd() + "/")("playwright-core");
const given = JSON.parse(process.argv[2]);

const browser = await chromium.launch({
  executablePath: given.chromium,
  args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
});
const page = await browser.newPage({ viewport: { width: 375, height: 740 }, deviceScaleFactor: 2, isMobile: true });
page.setDefaultTimeout(60_000);

async function look(name) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 375), name + " is wider than a phone");
  assert.equal(await page.locator("img").count(), 0, name + " holds injected markup");
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}
async function press(button, passphrase) {
  await page.getByLabel("Your passphrase").fill(passphrase);
  await page.getByRole("button", { name: button, exact: true }).click();
}
async function printCallback() {
  await page.waitForURL(given.otherSite + "/callback?*");
  console.log(page.url());
}

try {
  await page.goto(given.consent);
  await page.getByRole("heading", { name: given.clientName }).waitFor();
  await look("consent");
  await page.getByLabel("Read only").check();
  await press("Allow", "not the passphrase");
  await page.getByRole("alert").waitFor();
  await look("consent-refused");
  await press("Allow", given.passphrase);
  await printCallback();

  await page.goto(given.consent);
  execFileSync(given.codehands, ["approve", await page.locator("#code").innerText()]);
  await printCallback();

  for (const target of [given.consent, given.approval]) {
    await page.goto(given.otherSite);
    const blocked = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await page.setContent(`<iframe src="${target}"></iframe>
      <form method="post" action="${target}"><input name="passphrase" value="${given.passphrase}"><button name="answer" value="once">Go</button></form>`);
    await blocked;
    assert.equal(await page.frames()[1].locator("form").count(), 0, "the page was framed");
    await page.getByRole("button").click();
    await page.getByText("sent from another site").waitFor();
  }

  await page.goto(given.approval);
  await page.getByText(given.shownCommand).first().waitFor();
  await look("approval");
  await press("Allow once", given.passphrase);
  await page.getByRole("heading", { name: "Approved" }).waitFor();
} finally {
  await browser.close();
}
