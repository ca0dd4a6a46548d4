import { printable } from "../../config/text/terminal";

export function table(rows: readonly (readonly (string | number | null | undefined)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? "-"))));
  const widths = cells.reduce<number[]>((most, row) => row.map((cell, i) => Math.max(cell.length, most[i] ?? 0)), []);
  const line = (row: string[]): string => row.map((cell, i) => cell.padEnd(Math.min(widths[i] ?? 0, 64))).join("  ");
  return cells.map((row) => line(row).trimEnd()).join("\n");
}
