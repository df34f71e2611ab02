// The server's content security policy allows no inline script, style or image, so nothing is inlined.

import { defineConfig } from "vite";

export default defineConfig({
  // The server puts a fresh nonce in its place.
  html: { cspNonce: "NONCE_OF_THIS_PAGE" },
  build: {
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    // "use client" in a library is meant for server rendering, which is not done here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8081", changeOrigin: false, ws: true } } },
});
