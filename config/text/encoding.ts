import iconv from "iconv-lite";

/** What a decoder puts in place of bytes that are not text. It is allowed in a comment, and refused in a value. */
export const UNDECODED = "\uFFFD";

// Section 5.2 of YAML 1.2, by the first bytes in hex. Sniffing libraries miss or misread UTF-16 with no byte order mark.
const ENCODINGS = [
  ["utf-32le", /^(fffe|..00)0000/],
  ["utf-32be", /^0000(feff|00..)/],
  ["utf-16le", /^(fffe|..00)/],
  ["utf-16be", /^(feff|00)/],
] as const;

/** Text as any editor saves it: UTF-8, UTF-16 or UTF-32, with or without a byte order mark, with any line ending. */
export function decode(bytes: Buffer): string {
  const [name = "utf-8"] = ENCODINGS.find(([, start]) => start.test(bytes.toString("hex", 0, 4))) ?? [];
  // TextDecoder has no UTF-32, and iconv-lite lets broken UTF-16 through without UNDECODED.
  // `write` ignores an incomplete last character, such as a newline that a shell appended.
  const text = name.startsWith("utf-32") ? iconv.getDecoder(name).write(bytes) : new TextDecoder(name).decode(bytes);
  return text.replace(/\r\r?\n|\r/g, "\n").replace(/^\uFEFF+/gm, "");
}
