/** What stands in for bytes that are not text. A comment may hold it; a value may not. */
export const UNDECODED = "\uFFFD";

/** Text as any editor saves it: UTF-8, UTF-16 or UTF-32, with or without a byte order mark, with any line ending. */
export function decode(bytes: Buffer): string {
  return decodeUnicode(bytes)
    .replace(/\r\r?\n|\r/g, "\n")
    .replace(/^\uFEFF+/gm, "");
}

// Without a mark, the zero bytes of the first character tell the encoding, as in section 5.2 of YAML 1.2.
function decodeUnicode(bytes: Buffer): string {
  const start = bytes.subarray(0, 4).toString("hex");
  if (/^(fffe|..00)0000/.test(start)) return decodeUtf32(bytes, (offset) => bytes.readUInt32LE(offset));
  if (/^0000(feff|00..)/.test(start)) return decodeUtf32(bytes, (offset) => bytes.readUInt32BE(offset));
  if (/^(fffe|..00)/.test(start)) return new TextDecoder("utf-16le").decode(bytes);
  if (/^(feff|00)/.test(start)) return new TextDecoder("utf-16be").decode(bytes);
  return bytes.toString("utf8");
}

function decodeUtf32(bytes: Buffer, read: (offset: number) => number): string {
  const points = Array.from({ length: Math.floor(bytes.length / 4) }, (_, index) => read(index * 4));
  return points.map((point) => (point > 0x10ffff ? UNDECODED : String.fromCodePoint(point))).join("");
}
