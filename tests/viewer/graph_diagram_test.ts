import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST } from "../support/browser.ts";
import { loopRun, nodeSpan, runSpan } from "../support/graph_runs.ts";
import { openGraphView } from "./graph_page.ts";

const diagram = (source: string) => ({ "nodestep.graph.mermaid": source });

Deno.test("a run's diagram", BROWSER_TEST, async (t) => {
  await using view = await openGraphView();
  const { page, button } = view;

  await t.step("runs nothing, loads nothing and styles nothing", async () => {
    const asked: string[] = [];
    page.on("request", (request) => asked.push(request.url()));
    const source =
      `%%{init: {"securityLevel": "loose", "imageLabels": true, "themeCSS": "body{display:none}"}}%%
      graph TD
      think["<img src='/planted.png' onerror='window.ran=1'><script>window.ran=1</script>"] --> act
      act["<a href='/planted'>act</a>"] --> picture@{ img: "/planted.png", label: "picture" }
      click think "/planted"
      click act call alert()
      style act fill:red`;
    await view.show(1, loopRun(1, 2, diagram(source)));
    await view.node("think").click();
    await view.atStep(1);
    const markup =
      ".diagram-stage > svg :is(a, image, img, script, style, foreignObject, [style], [fill])";
    assert.equal(await page.locator(markup).count(), 0);
    assert.equal(await page.evaluate("window.ran"), undefined);
    assert.deepEqual(asked.filter((url) => url.includes("planted")), []);
    assert.match((await view.node("think").textContent())!, /<script>/);
  });

  await t.step("that cannot be drawn says so, and leaves the steps working", async () => {
    for (const [index, source] of ["graph TD\n a --> [[[", 'pie\n "a": 1', "", "?"].entries()) {
      await view.show(10 + index, loopRun(10 + index, 3, diagram(source)));
      await page.getByText("The diagram could not be drawn").waitFor();
      await button("Previous").click();
      await view.atStep(2);
    }
    await assertAccessible(page);
  });

  await t.step("from before edges had ids has its taken edges marked", async () => {
    const source = "graph TD\n START([START])\n START --> think\n think --> act\n act --> think";
    await view.show(2, loopRun(2, 2, diagram(source)));
    await view.drawn();
    assert.deepEqual(await view.ids(".edge[data-phase]"), ["L_START_think_0", "L_think_act_0"]);
  });

  await t.step("that is large opens legibly on the step, follows it, pans and zooms", async () => {
    const names = Array.from({ length: 120 }, (_, index) => `n${index}`);
    const source = ["graph TD", ...names.slice(1).map((to, i) => `${names[i]} --> ${to}`)].join(
      "\n",
    );
    const steps = names.map((node, index) => nodeSpan(3, index + 1, { node }));
    await page.emulateMedia({ reducedMotion: "reduce" });
    await view.show(3, [...steps, runSpan(3, diagram(source))]);
    const box = async (id: string) => (await view.node(id).boundingBox())!;
    const until = (id: string, test: string) =>
      page.waitForFunction(
        ([id, test]) => {
          const box = document.querySelector(`.node[data-id="${id}"]`)?.getBoundingClientRect();
          const frame = document.querySelector(".diagram")!.getBoundingClientRect();
          const inside = box && box.top > frame.top && box.bottom < frame.bottom;
          return inside && (test === "legible") === box.height > 30;
        },
        [id, test],
      );
    await until("n119", "legible");
    const frame = (await page.locator(".diagram").boundingBox())!;
    assert.ok(
      (await box("n119")).y > frame.y + frame.height * 0.8,
      "no room is left below the end",
    );
    await button("First").click();
    await until("n0", "legible");

    const start = await box("n1");
    await page.mouse.move(start.x + 30, start.y + 25);
    await page.mouse.down();
    await page.mouse.move(start.x + 130, start.y + 25, { steps: 3 });
    await page.mouse.up();
    const moved = (x: number) =>
      document.querySelector('.node[data-id="n1"]')!.getBoundingClientRect().x > x;
    await page.waitForFunction(moved, start.x + 95);
    assert.match(page.url(), /step=1$/, "a drag that starts on a node is no click");

    const wider = (width: number) =>
      document.querySelector('.node[data-id="n1"]')!.getBoundingClientRect().width > width;
    await page.mouse.wheel(0, -120);
    await page.waitForFunction(wider, start.width * 1.1);
    await button("Zoom in").click();
    await page.waitForFunction(wider, start.width * 1.5);
    await button("Fit the diagram").click();
    await Promise.all([until("n0", "small"), until("n119", "small")]);
  });
});
