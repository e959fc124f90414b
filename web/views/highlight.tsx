// Syntax highlighting. Prism only tokenizes the source; tokens are rendered as text, never as HTML.
import "./prismSetup";
import Prism from "prismjs";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-fortran";
import "prismjs/components/prism-go";
import "prismjs/components/prism-java";
import "prismjs/components/prism-rust";

export interface Token {
  text: string;
  tokenType: string;
}

/** Tokenizing more than MAX_HIGHLIGHTED_CHARACTERS would noticeably delay the view. */
const MAX_HIGHLIGHTED_CHARACTERS = 200_000;

function detectLanguage(path: string): string {
  if (/\.f(or|\d\d)?$/i.test(path)) return "fortran";
  const extension = path.slice(path.lastIndexOf(".") + 1);
  return (
    new Map(Object.entries({ c: "c", go: "go", java: "java", rs: "rust" })).get(extension) ?? "cpp"
  );
}

/** Returns the tokens of each of `lines`. */
export function tokenizeLines(path: string, lines: string[]): Token[][] {
  const source = lines.join("\n");
  const tokens: Token[][] = [[]];
  function addTokens(stream: Prism.TokenStream, tokenType: string) {
    if (Array.isArray(stream)) stream.forEach((token) => addTokens(token, tokenType));
    else if (typeof stream !== "string") addTokens(stream.content, stream.type);
    else
      stream.split("\n").forEach((text, index) => {
        if (index) tokens.push([]);
        tokens[tokens.length - 1].push({ text, tokenType });
      });
  }
  addTokens(
    source.length > MAX_HIGHLIGHTED_CHARACTERS
      ? source
      : Prism.tokenize(source, Prism.languages[detectLanguage(path)]),
    "",
  );
  return tokens;
}

export function Tokens({ tokens }: { tokens: Token[] }) {
  return (
    <>
      {tokens.map(({ text, tokenType }, index) => (
        <span key={index} className={tokenType && `token-${tokenType}`}>
          {text}
        </span>
      ))}
    </>
  );
}
