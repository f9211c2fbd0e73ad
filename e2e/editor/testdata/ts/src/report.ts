import { AddNumbers } from "./calc";

export function Report(): string {
  return "AddNumbers gives " + AddNumbers(2, 3);
}
