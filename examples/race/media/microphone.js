// The player's voice, as Opus. Nothing is encoded or sent except while they talk.

import { bytesOf, closeCoder, isSupported, OPUS } from "./codecs.js";

/** @import { Source } from "./sending.js" */

const CONFIG = { ...OPUS, bitrate: 24_000 };

/**
 * @param {() => boolean} isTalking
 * @param {() => void} onSent
 * @returns {Source}
 */
export function microphone(isTalking, onSent) {
  return {
    device: "microphone",
    constraints: { audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true } },
    stream: "voice",
    codec: OPUS.codec,
    canEncode: () => isSupported("AudioEncoder", CONFIG),

    async encode({ input, publication, atEnd, fail }) {
      const context = new AudioContext(); // at the device's own rate, which the encoder converts
      const { sampleRate } = context;
      /** @type {AudioEncoder | undefined} one for each press, since browsers take back those that lie idle */
      let encoder;
      let samplesSent = 0;
      atEnd(() => context.close());
      atEnd(() => closeCoder(encoder));

      function openEncoder() {
        const opened = new AudioEncoder({
          output: (chunk) =>
            publication.send(bytesOf(chunk), { time: chunk.timestamp, key: true }) && onSent(),
          error: fail,
        });
        opened.configure({ ...CONFIG, sampleRate });
        return opened;
      }

      /** @param {MessageEvent<Float32Array<ArrayBuffer>>} event */
      function takeSamples({ data }) {
        if (!isTalking()) {
          closeCoder(encoder);
          encoder = undefined;
          return;
        }
        const timestamp = Math.round((samplesSent / sampleRate) * 1e6);
        const size = { numberOfChannels: 1, numberOfFrames: data.length };
        const sound = new AudioData({ format: "f32-planar", sampleRate, timestamp, data, ...size });
        samplesSent += data.length;
        (encoder ??= openEncoder()).encode(sound);
        sound.close();
      }

      await context.audioWorklet.addModule(new URL("sampler.js", import.meta.url));
      const options = { numberOfOutputs: 0, channelCount: 1 };
      const sampler = new AudioWorkletNode(context, "sampler", { ...options, channelCountMode: "explicit" });
      sampler.port.onmessage = takeSamples;
      atEnd(() => (sampler.port.onmessage = null));
      context.createMediaStreamSource(input).connect(sampler);
    },
  };
}
