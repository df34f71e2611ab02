// The player's picture, cut down to a tile's size, as VP8.

import { element } from "../../kit/dom.js";
import { bytesOf, closeCoder, isSupported, VP8 } from "./codecs.js";

/** @import { Source } from "./sending.js" */

const FRAMES_A_SECOND = 12;
/** Whoever has just tuned in, or has missed a frame, sees nothing new until a key frame. */
const KEY_FRAME_MS = 1500;

/** @type {VideoEncoderConfig} */
const CONFIG = { ...VP8, bitrate: 120_000, framerate: FRAMES_A_SECOND, latencyMode: "realtime" };

/**
 * @param {(picture: CanvasImageSource) => void} onPicture
 * @returns {Source}
 */
export function camera(onPicture) {
  return {
    device: "camera",
    constraints: { video: { width: 2 * VP8.width, height: 2 * VP8.height, frameRate: FRAMES_A_SECOND } },
    stream: "camera",
    codec: VP8.codec,
    canEncode: () => isSupported("VideoEncoder", CONFIG),

    async encode({ input, publication, atEnd, fail }) {
      const video = element("video", { srcObject: input, muted: true, playsInline: true });
      const canvas = new OffscreenCanvas(VP8.width, VP8.height);
      let keyFrameAt = -Infinity;
      const encoder = new VideoEncoder({
        output: (chunk) =>
          publication.send(bytesOf(chunk), { time: chunk.timestamp, key: chunk.type === "key" }),
        error: fail,
      });
      encoder.configure(CONFIG);
      atEnd(() => closeCoder(encoder));

      function takePicture() {
        if (video.videoWidth === 0 || encoder.encodeQueueSize > 1) return;
        drawMiddle(video, canvas);
        onPicture(canvas);
        const now = performance.now();
        const keyFrame = publication.needsKey || now - keyFrameAt > KEY_FRAME_MS;
        if (keyFrame) keyFrameAt = now;
        const frame = new VideoFrame(canvas, { timestamp: Math.round(now * 1000) });
        encoder.encode(frame, { keyFrame });
        frame.close();
      }

      const timer = setInterval(takePicture, 1000 / FRAMES_A_SECOND);
      atEnd(() => clearInterval(timer));
      atEnd(() => (video.srcObject = null));
      await video.play();
    },
  };
}

/**
 * Fills the canvas, whatever the camera's shape.
 * @param {HTMLVideoElement} video
 * @param {OffscreenCanvas} canvas
 */
function drawMiddle(video, canvas) {
  const scale = Math.max(canvas.width / video.videoWidth, canvas.height / video.videoHeight);
  const [width, height] = [video.videoWidth * scale, video.videoHeight * scale];
  const context = canvas.getContext("2d", { alpha: false });
  context?.drawImage(video, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
}
