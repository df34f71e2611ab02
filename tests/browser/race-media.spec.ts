// Voice and video in the race's lobby, from Chromium's fake microphone and camera.

import type { Page } from "@playwright/test";

import { connect } from "../../sdk/typescript/src/index.js";
import config from "../../playwright.config.js";
import { ADMIN_TOKEN, expect } from "../server.js";
import { enter, examplesWith, giveName, test } from "./players.js";

const FAKE_DEVICES = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];
/** The header of a VP8 picture of 16,383 by 16,383. */
const HUGE_KEY_FRAME = Uint8Array.of(0x10, 0, 0, 0x9d, 1, 0x2a, 0xff, 0x3f, 0xff, 0x3f);
const launchOptions = config.use?.launchOptions;

test.use({ launchOptions: { ...launchOptions, args: [...(launchOptions?.args ?? []), ...FAKE_DEVICES] } });

interface Taps {
  /** The highest sample of all that the page has played. */
  loudest: number;
  /** Frames that came over a WebSocket, by stream, whatever the page made of them. */
  arrived: { voice: number; camera: number };
  tracks: MediaStreamTrack[];
}

declare global {
  var taps: Taps;
}

/** Runs in the page, before its scripts. */
function tap(): void {
  const taps: Taps = (globalThis.taps = { loudest: 0, arrived: { voice: 0, camera: 0 }, tracks: [] });
  // The inn is costly to paint without a GPU, and no sound or picture here waits for a frame.
  globalThis.requestAnimationFrame = (draw) => window.setTimeout(() => draw(performance.now()), 200);
  globalThis.AudioBufferSourceNode = class extends AudioBufferSourceNode {
    override start(when?: number): void {
      taps.loudest = Math.max(taps.loudest, ...(this.buffer?.getChannelData(0) ?? []));
      super.start(when);
    }
  };
  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string | URL, protocols?: string | string[]) {
      super(url, protocols);
      this.addEventListener("message", ({ data }: MessageEvent<ArrayBuffer>) => {
        const start = new Uint8Array(data).subarray(0, 24);
        if (start[0] !== 0xc1 || start[2] !== 4) return;
        taps.arrived[String.fromCharCode(...start).includes("voice") ? "voice" : "camera"]++;
      });
    }
  };
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (constraints) => {
    const stream = await open(constraints);
    taps.tracks.push(...stream.getTracks());
    return stream;
  };
}

async function tapped(page: Page): Promise<Page> {
  await page.setViewportSize({ width: 900, height: 640 }); // less to paint
  await page.addInitScript(tap);
  return page;
}

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const tiles = (page: Page) => page.getByRole("list", { name: "On air" }).getByRole("listitem");
const devices = (page: Page) => page.evaluate(() => taps.tracks.map((track) => track.readyState));

async function expectMotion(page: Page, name: string): Promise<void> {
  const canvas = tiles(page).filter({ hasText: name }).locator("canvas");
  const picture = () => canvas.evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
  await expect(canvas).toBeVisible();
  await expect.poll(picture).not.toBe(await picture());
}

test("one player hears and sees another, whatever a third sends, until a block", async ({ serve, open }) => {
  test.slow(); // two windows are painted and encoded without a GPU
  const { url } = await serve(await examplesWith("extensions/race-lobby/main.lua", { COUNTDOWN_SECONDS: 0 }));
  const [ada, bob] = [await tapped(await open()), await tapped(await open())];
  await Promise.all([enter(ada, `${url}/race/`, "Ada"), bob.goto(`${url}/race/`)]);
  await bob.getByRole("dialog").getByRole("button", { name: "Sign up" }).click();
  await bob.getByLabel("Password").fill("a long password");
  await giveName(bob, "Bob");
  const third = await connect({ url, zone: "race", name: "<b>Cy</b>" });
  const lobby = await third.join("lobby");
  const adaTile = tiles(bob).filter({ hasText: "Ada" });

  await test.step("nothing is on until it is asked for", async () => {
    expect(await devices(ada)).toEqual([]);
    await press(ada, "Microphone");
    await press(ada, "Camera");
    await expect(bob.getByText("1 on air")).toBeVisible();
    await expect(tiles(bob)).toHaveCount(0);
    await press(bob, "Tune in");
    await expectMotion(bob, "Ada");
    expect(await bob.evaluate(() => taps.arrived.voice)).toBe(0);
  });

  await test.step("she is heard while she holds the button", async () => {
    await ada.getByRole("button", { name: "Hold to talk" }).hover();
    await ada.mouse.down();
    await expect(adaTile.getByText("Speaking")).toBeVisible();
    await expect.poll(() => bob.evaluate(() => taps.loudest)).toBeGreaterThan(0.01);
    await ada.mouse.up();
    await expect(adaTile.getByText("Speaking")).toBeHidden();
  });

  await test.step("a strange codec and a huge picture cost only their own tile", async () => {
    await lobby.publish("voice", { codec: ["<img src=x>"] });
    const camera = await lobby.publish("camera", { codec: "vp8" });
    const cyTile = tiles(bob).filter({ hasText: "<b>Cy</b>" });
    await expect(cyTile).toContainText("Cannot be heard");
    await expect(async () => {
      camera.send(HUGE_KEY_FRAME, { key: true }); // again, since a frame can overtake the news of its stream
      expect(await cyTile.textContent()).toContain("Cannot be shown");
    }).toPass();
    await expectMotion(bob, "Ada");
  });

  await test.step("a block stops both at the server, while others still get them", async () => {
    const witnessed = { voice: 0, camera: 0 };
    const goesOn = async () => {
      Object.assign(witnessed, { voice: 0, camera: 0 });
      await expect.poll(() => Math.min(witnessed.voice, witnessed.camera)).toBeGreaterThan(4);
    };
    const arrived = () => bob.evaluate(() => taps.arrived);
    for (const stream of ["voice", "camera"] as const)
      await lobby.subscribe(stream, () => witnessed[stream]++);
    await ada.keyboard.down("v");
    await expect(adaTile.getByText("Speaking")).toBeVisible();
    await adaTile.getByRole("button", { name: "Block" }).click();
    await expect(adaTile).toContainText("Blocked");
    await expect(adaTile.locator("canvas")).toBeHidden();
    // Frames may still be on their way at first.
    await expect(async () => {
      const before = await arrived();
      await goesOn();
      expect(await arrived()).toEqual(before);
    }).toPass();
    await press(bob, "Unblock");
    await expect(adaTile.getByText("Speaking")).toBeVisible();
    await expectMotion(bob, "Ada");
    await ada.keyboard.up("v");
  });

  await test.step("a device is released when it is turned off, and on leaving", async () => {
    await press(ada, "Camera");
    await expect.poll(() => devices(ada)).toEqual(["live", "ended"]);
    await expect(adaTile.locator("canvas")).toBeHidden();
    await ada.keyboard.down("ArrowRight");
    await expect(ada.getByRole("region", { name: "Voice and video" })).toBeHidden();
    expect(await devices(ada)).toEqual(["ended", "ended"]);
    await expect(adaTile).toHaveCount(0);
  });
  await third.close();
});

test("a player is told of a refused device, a missing codec and a mute", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository" });
  const page = await enter(await tapped(await open()), `${server.url}/race/`, "Ada");
  const onlooker = await connect({ url: server.url, zone: "race", name: "Di" });
  const lobby = await onlooker.join("lobby");
  const publishers = () => Object.keys(lobby.view.streams?.voice ?? {});
  await press(page, "Microphone");
  await expect.poll(publishers).toHaveLength(1);

  await page.evaluate(() => {
    navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotAllowedError"));
  });
  await press(page, "Camera");
  await expect(page.getByRole("log")).toContainText("This page may not use the camera");
  await page.evaluate(() => Reflect.deleteProperty(window, "VideoEncoder"));
  await press(page, "Camera");
  await expect(page.getByRole("log")).toContainText("This browser cannot send a camera");
  await expect(page.getByRole("button", { name: "Camera" })).toHaveAttribute("aria-pressed", "false");

  const muted = await page.request.post(`${server.adminUrl}/api/zones/race/sanctions`, {
    headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    data: { kind: "mute", user: publishers()[0] },
  });
  await expect(muted).toBeOK();
  await expect(page.getByRole("region", { name: "Voice and video" })).toContainText("You are muted");
  await expect.poll(() => devices(page)).toEqual(["ended"]);
  await onlooker.close();
});
