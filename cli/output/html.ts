import { htmlEscape } from 'escape-goat';
import { plainText } from '../../shared/text/plain.ts';

const BASE_STYLE = `
:root { color-scheme: light dark; --muted: light-dark(#59636e, #9aa4af); --line: light-dark(#d9dee3, #343b44); }
body { margin: 0 auto; padding: 2rem 1.5rem; max-width: 76rem; font: 15px/1.45 system-ui, sans-serif;
  background: light-dark(#fff, #14171b); color: light-dark(#1c2127, #e4e8ec); }
h1 { margin: 0; font-size: 1.6rem; } h2 { margin: 2.4rem 0 .4rem; font-size: 1.15rem; } p { margin: .4rem 0; }
.muted, th { color: var(--muted); } a { color: light-dark(#0b5cc4, #79b4ff); }
@media print { :root { color-scheme: light; } }`;

/** Any text, made fit for an element or a quoted attribute. */
export const text = (value: string): string => htmlEscape(plainText(value));

/** One page that loads nothing and runs no script. */
export const htmlPage = (title: string, style: string, body: string): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${text(title)}</title>
<style>${BASE_STYLE}${style}</style>
</head>
<body>
<main>
${body}
</main>
</body>
</html>
`;
