// Finds rows by their id, their number in the file, or their words.

const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

/** Without case and accents. */
function folded(text) {
  const bare = text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[øłđıßæœ]/g, (letter) => PLAIN_LETTERS[letter]).replace(/\s+/g, " ").trim();
}

/** A test of folded text. Digits match only a whole number, and one or two Latin letters only a word's start. */
function containing(wanted) {
  const isNumber = /^\d+$/.test(wanted);
  if (!isNumber && !/^[a-z]{1,2}$/.test(wanted)) return (text) => text.includes(wanted);
  const pattern = new RegExp(isNumber ? `(^|\\D)0*${wanted}(\\D|$)` : `(^|[^a-z])${wanted}`);
  return (text) => pattern.test(text);
}

/** The rows found by the first of these ways that finds any. */
function findRows(rows, query) {
  const wanted = folded(query);
  const where = (columns, test) => {
    const hits = columns.map((column) => (column.folded ??= column.levels.map(folded)).map(test));
    return range(rows.count).filter((row) => columns.some(({ values }, at) => hits[at][values[row]]));
  };
  const equal = (text) => text === wanted;
  const ids = rows.id ? [rows.id] : [];
  const texts = rows.sideColumns.filter(({ levels }) => levels);
  const [, prefix, digits] = wanted.match(/^(row )?(\d[\d,]*)$/) ?? [];
  const numbered = () => range(rows.count).filter((row) => rows.number(row) === Number(digits.replaceAll(",", "")));
  const ofId = [() => where(ids, equal), () => where(ids, containing(wanted))];
  const ways = digits
    ? [ofId[0], prefix || !rows.id ? numbered : ofId[1]]
    : [ofId[0], () => where(texts, equal), ofId[1], () => where(texts, containing(wanted))];
  return ways.reduce((found, way) => (found.length ? found : way()), []);
}
