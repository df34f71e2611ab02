// Plays another player's voice.

import { OPUS } from "./codecs.js";

/** @import { Decoding } from "./feed.js" */

/** The jitter buffer: a voice starts this late, so that a frame which is held up for less leaves no gap. */
const DELAY_SECONDS = 0.08;
/** What would play later than this is dropped, so that a burst leaves no lasting delay. */
const MAX_DELAY_SECONDS = 0.3;

/**
 * @param {AudioContext} speakers
 * @param {() => void} onSound
 * @returns {Decoding<AudioDecoder>}
 */
export function voice(speakers, onSound) {
  let playsUntil = 0;

  /** @param {AudioData} sound */
  function play(sound) {
    const now = speakers.currentTime;
    if (playsUntil <= now) playsUntil = now + DELAY_SECONDS;
    if (playsUntil < now + MAX_DELAY_SECONDS && sound.numberOfFrames > 0) {
      const buffer = speakers.createBuffer(1, sound.numberOfFrames, sound.sampleRate);
      sound.copyTo(buffer.getChannelData(0), { planeIndex: 0, format: "f32-planar" });
      const source = new AudioBufferSourceNode(speakers, { buffer });
      source.connect(speakers.destination);
      source.start(playsUntil);
      playsUntil += buffer.duration;
    }
    sound.close();
    onSound();
  }

  return {
    open(error) {
      const decoder = new AudioDecoder({ output: play, error });
      decoder.configure(OPUS);
      return decoder;
    },
    decode: (decoder, { time, data }) =>
      decoder.decode(new EncodedAudioChunk({ type: "key", timestamp: time, data })),
  };
}
