import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

/** A `data:` image anywhere in a text, with Markdown's brackets if it has them. */
const IMAGE_IN_TEXT = /(?:!\[[^\]\n]{0,200}\]\()?(data:image\/[\w.+-]+;base64,[\w+/=-]*…?)\)?/i;

export function isEmbeddedImage(text: string): boolean {
  return /^data:image\/[\w.+-]+;base64,/i.test(text);
}

/** A browser logs an error for an image that shortening has cut. */
export function isWholeImage(url: string): boolean {
  const data = url.slice(url.indexOf(",") + 1);
  return isEmbeddedImage(url) && data.length > 0 && data.length % 4 !== 1 &&
    !/[^a-z\d+/=\s]/i.test(data);
}

/** Text and the URLs of its embedded images by turns, starting and ending with text. */
export function splitAtImages(text: string): string[] {
  return text.includes(";base64,") ? text.split(IMAGE_IN_TEXT) : [text];
}

export function withoutImages(text: string): string {
  return splitAtImages(text).map((piece, index) => index % 2 ? "(image)" : piece).join("");
}

/** A link only to the web or to mail. Any other address leaves just the text. */
export function ExternalLink(
  { url, children }: { url: string; children: ComponentChildren },
): JSX.Element {
  if (!/^(?:https?:\/\/|mailto:)/i.test(url)) return <span>{children}</span>;
  return <a href={url} title={url} target="_blank" rel="noopener noreferrer">{children}</a>;
}

/** An embedded image is drawn. A remote one is named and never fetched, as that would tell its host. */
export function Media({ url, label }: { url: string; label: string }): JSX.Element {
  const [large, setLarge] = useState(false);
  const [broken, setBroken] = useState(false);
  const whole = useMemo(() => isWholeImage(url), [url]);
  if (whole && !broken) {
    return (
      <button
        type="button"
        class="media-image"
        aria-pressed={large}
        onClick={() => setLarge(!large)}
      >
        <img src={url} alt={label} onError={() => setBroken(true)} />
      </button>
    );
  }
  const embedded = /^data:([^;,]{0,80})/i.exec(url);
  return (
    <span class="media-note">
      {label}
      {embedded && ` (${embedded[1]}${isEmbeddedImage(url) ? ", damaged or cut short" : ""})`}
      {!embedded && url && (
        <>
          , not loaded: <ExternalLink url={url}>{url}</ExternalLink>
        </>
      )}
    </span>
  );
}
