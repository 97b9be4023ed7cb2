import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { isEmbeddedImage, isWholeImage } from "../../model/text/embedded_images.ts";

/**
 * Renders a link only for web and mail addresses. For any other address it renders just the text.
 */
export function ExternalLink(
  { url, children }: { url: string; children: ComponentChildren },
): JSX.Element {
  if (!/^(?:https?:\/\/|mailto:)/i.test(url)) return <span>{children}</span>;
  return <a href={url} title={url} target="_blank" rel="noopener noreferrer">{children}</a>;
}

/**
 * Shows an embedded image. A remote image is only named, because fetching it would tell its host
 * that the trace is being read.
 */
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
