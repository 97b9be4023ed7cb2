import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { isEmbeddedImage, isWholeImage } from "../../model/text/embedded_images.ts";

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
