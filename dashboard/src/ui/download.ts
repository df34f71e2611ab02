// Hands a URL to the browser to save, as a click on a link would.

/** Without a `name`, the server's answer gives one. */
export function downloadFrom(href: string, name = ""): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
