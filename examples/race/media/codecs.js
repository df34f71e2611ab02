// The codecs that this page sends and plays, and what a player is told when a browser or a device will not do.

export const OPUS = { codec: "opus", sampleRate: 48_000, numberOfChannels: 1 };
export const VP8 = { codec: "vp8", width: 160, height: 120 };

/** @type {Record<string, (device: string) => string>} by the name of the browser's error */
const REFUSALS = {
  NotAllowedError: (device) =>
    `This page may not use the ${device}. Allow it in the browser's site settings.`,
  NotFoundError: (device) => `No ${device} was found.`,
  NotReadableError: (device) => `The ${device} does not start. Another program may be using it.`,
};

/**
 * @param {"AudioEncoder" | "AudioDecoder" | "VideoEncoder" | "VideoDecoder"} coder
 * @param {AudioEncoderConfig | VideoEncoderConfig} config
 * @returns {Promise<boolean>}
 */
export async function isSupported(coder, config) {
  if (!(coder in window)) return false;
  const { supported = false } = await window[coder].isConfigSupported(/** @type {never} */ (config));
  return supported;
}

/**
 * @param {"microphone" | "camera"} device
 * @param {MediaStreamConstraints} constraints
 * @returns {Promise<MediaStream>}
 */
export async function openDevice(device, constraints) {
  try {
    return await navigator.mediaDevices.getUserMedia(constraints);
  } catch (cause) {
    const refusal = cause instanceof DOMException ? REFUSALS[cause.name] : undefined;
    throw new Error(refusal?.(device) ?? `The ${device} cannot be used.`, { cause });
  }
}

/** @param {AudioEncoder | AudioDecoder | VideoEncoder | VideoDecoder | undefined} coder closed already after an error */
export function closeCoder(coder) {
  if (coder?.state !== "closed") coder?.close();
}

/** @param {EncodedAudioChunk | EncodedVideoChunk} chunk */
export function bytesOf(chunk) {
  const bytes = new Uint8Array(chunk.byteLength);
  chunk.copyTo(bytes);
  return bytes;
}
