// Runs on the browser's audio thread, and hands the page the microphone's samples, one Opus frame's at a time.

/**
 * @typedef {object} WorkletScope
 * @property {new () => { port: MessagePort }} AudioWorkletProcessor
 * @property {(name: string, processor: new () => object) => void} registerProcessor
 * @property {number} sampleRate
 */

const FRAME_SECONDS = 0.02;

const scope = /** @type {WorkletScope} */ (/** @type {unknown} */ (globalThis));

class Sampler extends scope.AudioWorkletProcessor {
  #frame = new Float32Array(Math.round(scope.sampleRate * FRAME_SECONDS));
  #filled = 0;

  /** @param {Float32Array[][]} inputs by input and by channel */
  process(inputs) {
    for (const sample of inputs[0]?.[0] ?? []) {
      this.#frame[this.#filled] = sample;
      this.#filled = (this.#filled + 1) % this.#frame.length;
      if (this.#filled === 0) this.port.postMessage(this.#frame);
    }
    return true;
  }
}

scope.registerProcessor("sampler", Sampler);

export {};
