// Colours CQL and GAPL. It knows their words but not their grammar: the server finds the errors.

const words = text => new Set(text.split(/\s+/));

export const cqlSyntax = {
  tokens: /(?<comment>(?:--|\/\/|#).*|\/\*[^]*?\*\/)|(?<string>'[^']*'|"[^"\n]*")|(?<number>\b\d[\w.]*)|(?<word>`[^`\n]*`|\w+)/g,
  fold: word => word.toLowerCase(),
  keywords: words(`all alter and as asc between by case create cross default delete desc distinct drop dstream duplicate else end
    except exists explain false from full group having if ilike in inner insert intersect interval into is istream join key left
    like limit not null offset on or order partition persistent persistenttable primary range right rows rstream select set show
    since slide stream table tables then true union unregister update using values when where with
    changes filter following over preceding session window`),
};

export const gaplSyntax = {
  tokens: /(?<comment>(?:\/\/|#).*)|(?<string>'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")|(?<number>\b\d[\w.]*)|(?<word>\w+)/g,
  fold: word => word,
  keywords: words(`subscribe to associate with initialization behavior if else while for in break continue return true false NULL
    int real bool tstamp string identifier sequence map window iterator event function record row`),
};

/** Returns each line of text as a list of {text, kind}. */
export function colourLines(text, syntax) {
  const lines = [[]];
  function add(piece, kind) {
    piece.split('\n').forEach((part, i) => {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1).push({ text: part, kind });
    });
  }

  let done = 0;
  for (const match of syntax ? text.matchAll(syntax.tokens) : []) {
    const end = match.index + match[0].length;
    const kind = match.groups.word
      ? (syntax.keywords.has(syntax.fold(match[0])) && 'keyword') || (text[end] === '(' && 'call')
      : ['comment', 'string', 'number'].find(name => match.groups[name]);
    if (!kind) continue;
    add(text.slice(done, match.index));
    add(match[0], kind);
    done = end;
  }
  add(text.slice(done));
  return lines;
}
